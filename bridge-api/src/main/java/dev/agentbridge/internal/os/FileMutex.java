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
    private static final long RETIRED = 1;
    private static final long BEING_CHECKED = 2;

    private FileMutex() {}

    /** Runs work under the lock. Calls may nest, and an interrupt is kept for the caller. The file exists only meanwhile. */
    public static <T> T holding(Path file, Supplier<T> work) {
        // Closing any channel on a file drops the whole process's lock on it, so only one thread may have one open.
        Object monitor = monitorOf(file);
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

    /** An interned name is the one monitor that every bridge and class loader in a JVM agrees on. */
    public static Object monitorOf(Path file) {
        return ("agent-bridge lock " + file).intern();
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
                    held = candidate.getChannel().tryLock() != null && isStillNamed(file, candidate);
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

    /**
     * Whether the name still leads to the open file, which Java cannot ask directly. A holder that was killed while it retired the file has removed it without marking it, so a change of length must also show under the name.
     */
    private static boolean isStillNamed(Path file, RandomAccessFile open) throws IOException {
        if (open.length() == RETIRED) {
            return false;
        }
        open.setLength(BEING_CHECKED);
        boolean named = !Platform.POSIX || file.toFile().length() == BEING_CHECKED;
        open.setLength(0);
        return named;
    }

    /** A length tells a process that opened the file just before its removal that locking it means nothing. */
    private static void retire(Path file, RandomAccessFile held) throws IOException {
        if (Platform.POSIX && Files.deleteIfExists(file)) {
            held.setLength(RETIRED);
        }
    }
}
