package dev.agentbridge.internal.core;

import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/** Lets one thread sleep until something has happened. Any number of rings before it wakes count as one. */
final class Alarm {
    private final BlockingQueue<Boolean> rung = new ArrayBlockingQueue<>(1);

    void ring() {
        rung.offer(true);
    }

    void await(Duration atMost) throws InterruptedException {
        rung.poll(atMost.toNanos(), TimeUnit.NANOSECONDS);
    }
}
