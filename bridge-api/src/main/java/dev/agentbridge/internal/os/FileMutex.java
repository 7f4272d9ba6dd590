package dev.agentbridge.internal.os;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** A lock that holds between threads and between processes, and that the death of its holder releases. */
public final class FileMutex {
    private static final long LONGEST_PAUSE_MILLIS = 20;

    private FileMutex() {}

    /** Runs work under the lock. Calls may nest, and an interrupt is kept for the caller. The file exists only meanwhile. */
    public static <T> T holding(Path file, Supplier<T> work) {
        // Closing any channel on a file drops the whole process's lock on it, so only one thread may have one open.
        // An interned name is the one monitor that every bridge and class loader in a JVM agrees on.
        Object monitor = ("agent-bridge lock " + file).intern();
        if (Thread.holdsLock(monitor)) {
            return work.get();
        }
        synchronized (monitor) {
            try (RandomAccessFile held = acquire(file)) {
                try {
                    return work.get();
                } finally {
                    retire(file, held);
                }
            } catch (IOException e) {
                throw Disk.failure("write to", Disk.parent(file), e);
            }
        }
    }

    /** Polls, since a blocking lock is closed by an interrupt and reports false deadlocks between threads. */
    private static RandomAccessFile acquire(Path file) throws IOException {
        Disk.directory(Disk.parent(file));
        boolean interrupted = false;
        try {
            for (long pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MILLIS)) {
                RandomAccessFile candidate = new RandomAccessFile(file.toFile(), "rw");
                boolean held = false;
                try {
                    held = candidate.getChannel().tryLock() != null && candidate.length() == 0;
                } finally {
                    if (!held) {
                        candidate.close();
                    }
                }
                if (held) {
                    return candidate;
                }
                interrupted |= Thread.interrupted();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A length tells a process that opened the file just before its removal that locking it means nothing. */
    private static void retire(Path file, RandomAccessFile held) throws IOException {
        if (Platform.POSIX && Files.deleteIfExists(file)) {
            held.setLength(1);
        }
    }
}
