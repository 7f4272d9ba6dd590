package dev.agentbridge.model;

/** Where a task is in its life. The last four never change again, with one exception: a task that
 * failed only because its changes could not be frozen becomes {@link #COMPLETED} once they are. */
public enum TaskStatus {
    /** Waiting for a free slot, for its workspace, or for its agents' quota. */
    QUEUED,
    /** Being prepared, run or verified. */
    RUNNING,
    /** The agent gave its own sign of a finished answer. It may still have been refused something. */
    COMPLETED,
    /** Ended for the reason in {@link Task#failure()}. */
    FAILED,
    /** Stopped at its timeout or idle timeout. */
    TIMEOUT,
    /** Stopped on request, or because its bridge was closed; {@link Task#cancelReason()} says which. */
    CANCELED;

    /** Whether the task has ended. */
    public boolean isFinished() {
        return this != QUEUED && this != RUNNING;
    }
}
