package dev.agentbridge.model;

/** What came of a task that has ended, in one word. Of those that hold, it is the one that comes first here. */
public enum Verdict {
    /** It was refused something for certain, and the owner has yet to decide. */
    NEEDS_APPROVAL,
    /** The agent stopped, and said why it could not do the task. */
    GAVE_UP,
    /** It failed, ran out of time or was canceled. */
    NOT_FINISHED,
    /** Its changes are out of scope, hold a conflict, fail the verify command or are not proved. */
    FAILED_CHECKS,
    /** It has a {@link Concern} that the owner has not accepted. */
    NEEDS_REVIEW,
    /** It completed in a worktree, and changed nothing. */
    NO_CHANGES,
    /** It completed, and no verify command has judged its work here. */
    UNVERIFIED,
    /** The verify command passed, and nothing casts doubt on that. */
    PASSED;

    /** Whether nothing stands against the work, so that it may be applied or built on with nobody looking. */
    public boolean isClear() {
        return compareTo(NO_CHANGES) >= 0;
    }
}
