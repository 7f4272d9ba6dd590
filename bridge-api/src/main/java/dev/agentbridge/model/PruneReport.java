package dev.agentbridge.model;

import java.util.List;

/**
 * What a prune did. Immutable.
 *
 * @param removed the tasks that are gone, newest first
 * @param kept the other tasks, newest first. Of those that are only too recent and have no worktree, it has the newest 100
 * @param moreRecent how many further tasks stay because they are too recent
 */
public record PruneReport(List<Task> removed, List<Kept> kept, int moreRecent) {
    /** Copies the lists. */
    public PruneReport {
        removed = List.copyOf(removed);
        kept = List.copyOf(kept);
    }

    /**
     * A task that stays. Immutable.
     *
     * @param task the task
     * @param reason why it stays
     * @param bytes the size of its worktree, logs and other files in the state directory, without its record
     */
    public record Kept(Task task, Reason reason, long bytes) {}

    /** Why a task stays. The first that holds is given. */
    public enum Reason {
        /** It has not ended. */
        ACTIVE,
        /** Its refusals wait for the owner. */
        NEEDS_DECISION,
        /** It has work that was neither applied nor discarded. */
        UNAPPLIED_WORK,
        /** It ended too recently. */
        RECENT,
        /** Another task starts from it, or is found through it. */
        NEEDED,
        /** It could not be removed, as when its worktree holds later edits. The problem handler was told why. */
        BLOCKED
    }
}
