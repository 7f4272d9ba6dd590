package dev.agentbridge;

import dev.agentbridge.internal.schedule.ScheduledTask;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** A task that this bridge has queued or is running. Thread-safe. */
public final class TaskHandle {
    private final ScheduledTask task;

    TaskHandle(ScheduledTask task) {
        this.task = task;
    }

    /** The task's id. */
    public String id() {
        return task.id();
    }

    /**
     * A future of the finished task, however it ends. It fails only if the end cannot be stored. Canceling the future
     * does not reach the task; {@link #cancel()} does. A dependent stage runs on a thread of the bridge's that the task no longer needs, and may block or call the bridge.
     */
    public CompletableFuture<Task> result() {
        return task.result().copy();
    }

    /**
     * Waits for the finished task.
     *
     * @throws InterruptedException after the task has been canceled and its processes have stopped
     * @throws BridgeException if the end cannot be stored
     */
    public Task await() throws InterruptedException {
        try {
            return task.result().get();
        } catch (InterruptedException e) {
            cancel();
            task.awaitStopped();
            throw e;
        } catch (ExecutionException e) {
            if (e.getCause() instanceof BridgeException cause) {
                throw new BridgeException(cause.code(), cause.getMessage(), e);
            }
            throw new IllegalStateException("task " + id() + " could not be finished", e);
        }
    }

    /** Asks the task to stop, and returns at once. It ends as canceled, with its work kept. */
    public void cancel() {
        task.cancel();
    }
}
