package dev.agentbridge.internal.os;

import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** A lock that holds between threads and between processes, and that the death of its holder releases. */
public final class FileMutex {
    private static final long LONGEST_PAUSE_MILLIS = 20;
    private static final long TURN_MILLIS = 250;
    private static final long RETIRED = 1;
    private static final long BEING_CHECKED = 2;

    private static final Map<Object, Queue> QUEUES = Collections.synchronizedMap(new WeakHashMap<>());

    /** The lock at which this JVM's threads wait for one file. Unlike the wait for a monitor, this one can be given up. */
    private static final class Queue {
        final ReentrantLock turn = new ReentrantLock();
        final AtomicLong timesHeld = new AtomicLong();
    }

    private FileMutex() {}

    /**
     * Runs work under the lock. Calls may nest, and an interrupt is kept for the caller. The file exists only meanwhile.
     *
     * @param holder what holds the lock when it is taken, to complete "waiting for"
     * @throws BridgeException with {@code CANCELED} if the caller gives up waiting
     */
    public static <T> T holding(Path file, String holder, Patience patience, Supplier<T> work) {
        // Closing any channel on a file drops the whole process's lock on it, so only one thread may have one open.
        Object monitor = monitorOf(file);
        if (Thread.holdsLock(monitor)) {
            return work.get();
        }
        Queue queue = QUEUES.computeIfAbsent(monitor, unused -> new Queue());
        Patience.Wait wait = patience.waitFor(holder);
        awaitTurn(queue, wait);
        try {
            // Only a copy of this class in another class loader can be holding the monitor now.
            synchronized (monitor) {
                try (RandomAccessFile held = acquire(file, wait)) {
                    queue.timesHeld.incrementAndGet();
                    try {
                        return work.get();
                    } finally {
                        retire(file, held);
                    }
                }
            }
        } catch (IOException e) {
            throw Disk.failure("write to", Disk.parent(file), e);
        } finally {
            queue.turn.unlock();
        }
    }

    /** An interned name is the one monitor that every bridge and class loader in a JVM agrees on. */
    public static Object monitorOf(Path file) {
        return ("agent-bridge lock " + file).intern();
    }

    private static void awaitTurn(Queue queue, Patience.Wait wait) {
        long timesHeld = queue.timesHeld.get();
        while (!tryTurn(queue.turn)) {
            // While the lock keeps changing hands the wait goes on, even after a cancel: the caller may need it to
            // store a task's end.
            if (queue.timesHeld.get() != timesHeld) {
                timesHeld = queue.timesHeld.get();
                wait.restart();
            }
            wait.check();
        }
    }

    private static boolean tryTurn(ReentrantLock turn) {
        boolean interrupted = Thread.interrupted();
        try {
            return turn.tryLock(TURN_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Polls, since a blocking lock is closed by an interrupt and reports false deadlocks between threads. */
    private static RandomAccessFile acquire(Path file, Patience.Wait wait) throws IOException {
        Disk.directory(Disk.parent(file));
        for (long pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MILLIS)) {
            RandomAccessFile candidate = Disk.whenFree(() -> new RandomAccessFile(file.toFile(), "rw"));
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
            wait.check();
            Platform.pause(Duration.ofMillis(pause));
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
        boolean named = !Platform.OS.isPosix() || file.toFile().length() == BEING_CHECKED;
        open.setLength(0);
        return named;
    }

    /** Removes the lock file, and marks it by its length. A process that opened it just before then sees that it has locked a dead file. */
    private static void retire(Path file, RandomAccessFile held) throws IOException {
        if (Platform.OS.isPosix() && Files.deleteIfExists(file)) {
            held.setLength(RETIRED);
        } else if (!Platform.OS.isPosix()) {
            // Windows refuses this while anyone has the file open, and then the last of them removes it.
            held.close();
            file.toFile().delete();
        }
    }
}
