package dev.agentbridge;

import dev.agentbridge.internal.schedule.TaskTicket;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** A task that was submitted through this bridge. This bridge runs it, unless it has a {@linkplain AgentBridge.Builder#workerCommand worker command} or the request's key led to a task that was there already. Thread-safe. */
public final class TaskHandle {
    private final TaskTicket task;

    TaskHandle(TaskTicket task) {
        this.task = task;
    }

    /** The task's id. */
    public String id() {
        return task.id();
    }

    /**
     * A future of the finished task, however it ends. It fails only if the end cannot be stored, or if this bridge closes while another runs the task. Canceling the future
     * does not reach the task; {@link #cancel()} does. A dependent stage runs on a thread of the bridge's that the task no longer needs, and may block or call the bridge.
     */
    public CompletableFuture<Task> result() {
        return task.result().copy();
    }

    /**
     * Waits for the finished task.
     *
     * @throws InterruptedException after the task has been canceled and its processes have stopped; one that this submission did not start here goes on
     * @throws BridgeException if the end cannot be stored
     */
    public Task await() throws InterruptedException {
        try {
            return task.result().get();
        } catch (InterruptedException e) {
            task.abandon();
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
        task.cancel("it was canceled through its handle");
    }
}
