package dev.agentbridge.internal.schedule;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.run.RunningTask;
import dev.agentbridge.internal.support.Wakeup;
import dev.agentbridge.model.Task;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** A task that this process has queued or is running, and its future end. Thread-safe. */
public final class ScheduledTask implements TaskTicket {
    private final RunningTask task;
    private final long sequence;
    private final Wakeup dispatcher;
    private final CompletableFuture<Task> stopped = new CompletableFuture<>();
    private final CompletableFuture<Task> delivered = new CompletableFuture<>();

    ScheduledTask(RunningTask task, Wakeup dispatcher) {
        this.task = task;
        this.sequence = task.record().lifecycle().sequence();
        this.dispatcher = dispatcher;
    }

    @Override
    public String id() {
        return task.id();
    }

    @Override
    public CompletableFuture<Task> result() {
        return delivered;
    }

    @Override
    public void cancel(String reason) {
        task.cancel(reason);
        dispatcher.signal();
    }

    @Override
    public void abandon() {
        cancel("the thread that waited for it was interrupted");
        awaitStopped();
    }

    /** Waits until nothing of the task runs any more. An interrupt does not end the wait. */
    void awaitStopped() {
        stopped.handle((ended, failure) -> true).join();
    }

    RunningTask task() {
        return task;
    }

    long sequence() {
        return sequence;
    }

    /**
     * Runs work that stores the task's end, and returns false if it has queued the task again instead. If it throws, the
     * task is given up, and this bridge's next call recovers it.
     */
    boolean runToEnd(Consumer<RunningTask> work) {
        try {
            work.accept(task);
            task.announceStatus();
            return task.record().isFinished() && stopped.complete(task.record().view());
        } catch (RuntimeException | Error e) {
            return stopped.completeExceptionally(e);
        }
    }

    /** Completes the result. The embedder's dependent stages run on this thread, so the scheduler must be done with the task. */
    void deliver() {
        task.closeEvents();
        try {
            delivered.complete(stopped.join());
        } catch (CompletionException e) {
            delivered.completeExceptionally(requireNonNullElse(e.getCause(), e));
        }
    }
}
