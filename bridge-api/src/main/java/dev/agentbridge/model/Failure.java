package dev.agentbridge.model;

/**
 * Why a task failed. Immutable.
 *
 * @param cause the reason, for programs
 * @param message the reason, for people; it may quote the agent, so show it through {@link SafeText}
 */
public record Failure(Cause cause, String message) {

    /** The reasons for which a task fails. */
    public enum Cause {
        /** The run stopped at a refusal. */
        REFUSED,
        /** The provider's usage or rate limit was reached. */
        QUOTA,
        /** The agent is not signed in, or its key was rejected. */
        AUTH,
        /** The agent is missing, or its version is unsupported. */
        UNAVAILABLE,
        /** The agent ended without a finished answer or an error. */
        NO_OUTPUT,
        /** The agent reported another error, or crashed. */
        AGENT_ERROR,
        /** The worktree, a setup command or a grant could not be prepared. */
        SETUP,
        /** The task passed its token budget. */
        BUDGET,
        /** The supervising process died. */
        INTERRUPTED,
        /** The answer does not fit the request's schema. */
        INVALID_ANSWER,
        /** The agent began its last message with {@code BLOCKED:}, and the message is its reason. */
        GAVE_UP
    }
}
