package dev.agentbridge.internal.support;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A bridge's pool of threads, each of which is named for the job that it has at the moment. Thread-safe. */
public final class Threads implements AutoCloseable {
    private final ExecutorService pool;

    public Threads(ThreadFactory factory) {
        pool = new ThreadPoolExecutor(0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), factory);
    }

    /** Runs each piece of work on a thread of its own, whose name ends in the job. */
    public Executor forJob(String job) {
        return work -> pool.execute(() -> {
            Thread thread = Thread.currentThread();
            String idle = thread.getName();
            thread.setName(idle + "-" + job);
            try {
                work.run();
            } finally {
                thread.setName(idle);
            }
        });
    }

    @Override
    public void close() {
        pool.shutdown();
    }
}
