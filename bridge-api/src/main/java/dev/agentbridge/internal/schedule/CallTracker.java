package dev.agentbridge.internal.schedule;

import dev.agentbridge.internal.support.Closing;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;

/** Runs the calls of the public API, and closes the bridge once those under way have returned. Thread-safe. */
public final class CallTracker implements AutoCloseable {
    private final Closing closing;
    private final Recovery recovery;
    private final Runnable shutDown;
    private final ReentrantReadWriteLock calls = new ReentrantReadWriteLock();

    /**
     * @param closing is begun here, which ends the waits of every call under way
     * @param shutDown stops the bridge's tasks, and releases what it holds
     */
    public CallTracker(Closing closing, Recovery recovery, Runnable shutDown) {
        this.closing = closing;
        this.recovery = recovery;
        this.shutDown = shutDown;
    }

    /** Runs one call of the public API, after recovering from dead processes. Closing waits for it. */
    public <T> T call(Supplier<T> work) {
        // Checked first as well, so that a listener's call fails at once and does not wait for the closing to end.
        requireOpen();
        calls.readLock().lock();
        try {
            requireOpen();
            recovery.run();
            return work.get();
        } finally {
            calls.readLock().unlock();
        }
    }

    /** Like {@link #call}, for work that has no result. */
    public void run(Runnable work) {
        call(() -> {
            work.run();
            return true;
        });
    }

    @Override
    public void close() {
        close("the bridge that ran it was closed");
    }

    /** The reason is stored with the tasks that this cancels. */
    public synchronized void close(String reason) {
        if (!closing.begin(reason)) {
            return;
        }
        // No call can queue a task or start a command once those under way have returned.
        calls.writeLock().lock();
        try {
            shutDown.run();
        } finally {
            calls.writeLock().unlock();
        }
    }

    private void requireOpen() {
        if (closing.hasBegun()) {
            throw new IllegalStateException("this bridge is closed");
        }
    }
}
