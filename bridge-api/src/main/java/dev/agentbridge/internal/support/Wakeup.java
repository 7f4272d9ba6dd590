package dev.agentbridge.internal.support;

import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/** Lets one thread sleep until something has happened. Any number of signals before it wakes count as one. Thread-safe. */
public final class Wakeup {
    private final BlockingQueue<Boolean> signalled = new ArrayBlockingQueue<>(1);

    public void signal() {
        signalled.offer(true);
    }

    /** Returns whether there was a signal. */
    public boolean await(Duration atMost) throws InterruptedException {
        return signalled.poll(atMost.toNanos(), TimeUnit.NANOSECONDS) != null;
    }
}
