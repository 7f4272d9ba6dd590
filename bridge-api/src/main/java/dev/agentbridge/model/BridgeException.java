package dev.agentbridge.model;

import java.util.List;

/**
 * Misuse, a decision that the bridge refused, or broken surroundings. How a task ended is never an exception: that is
 * on the {@link Task}. The message says what to do next, and the exception's state never changes.
 */
public final class BridgeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What went wrong. */
    public enum Code {
        /** A request or an argument is not valid. */
        INVALID_REQUEST,
        /** The configuration is not valid. */
        INVALID_CONFIG,
        /** No task has that id, or several begin with it. */
        UNKNOWN_TASK,
        /** The file to import is damaged or too large, or its base commit is missing. */
        INVALID_IMPORT,
        /** The grant was not offered, or cannot be given safely. */
        GRANT_REFUSED,
        /** It was decided before, or there is nothing to decide. */
        ALREADY_DECIDED,
        /** An answer does not say which held call it is for. */
        REQUEST_NOT_NAMED,
        /** The task has to end first. */
        STILL_ACTIVE,
        /** The caller is inside one of this state directory's tasks. */
        INSIDE_TASK,
        /** Delegation is switched off. */
        DELEGATION_OFF,
        /** The workspace is outside {@code allowed_workspaces}. */
        WORKSPACE_NOT_ALLOWED,
        /** Today's token budget is spent. */
        BUDGET,
        /** The agent is missing or unsupported. */
        AGENT_UNAVAILABLE,
        /** The isolation provider failed, as when a git command does. */
        ISOLATION,
        /** A file could not be read or written. */
        STORAGE,
        /** A stored record cannot be understood. */
        DAMAGED_RECORD,
        /** A stored record was written by a newer version. */
        NEWER_FORMAT,
        /** The call was stopped, by an interrupt or because the bridge is closing. The thread's interrupt status stays set. */
        CANCELED,
        /** A program that the bridge relies on, such as git, did not finish in time and was stopped. */
        TIMEOUT,
        /** The task is to run in a sandbox, and none can start on this machine. */
        SANDBOX_UNAVAILABLE,
        /** A listener or handler of the embedder's threw the cause. This goes to the problem handler, and is never thrown. */
        CALLBACK_FAILED,
        /** The changes hold a secret, and do not leave this machine until that concern is accepted. */
        NEEDS_REVIEW,
        /** The forge cannot be reached, or refused a request. */
        FORGE,
        /** The task's changes must not or cannot be pushed. */
        NOT_PUBLISHED
    }

    private final Code code;
    private final String[] problems;
    private final Remedy[] remedies;

    /** An exception with one problem. */
    public BridgeException(Code code, String message, Remedy... remedies) {
        this(code, List.of(message), remedies);
    }

    /** An exception with one problem, and what caused it. */
    public BridgeException(Code code, String message, Throwable cause, Remedy... remedies) {
        this(code, message, remedies);
        initCause(cause);
    }

    /** An exception that reports several problems at once. */
    public BridgeException(Code code, List<String> problems, Remedy... remedies) {
        super(String.join("; ", problems));
        this.code = code;
        this.remedies = remedies.clone();
        this.problems = problems.toArray(String[]::new);
    }

    /** What went wrong, for programs. */
    public Code code() {
        return code;
    }

    /** Each problem that the message lists. */
    public List<String> problems() {
        return List.of(problems);
    }

    /** What the message advises, where a program can offer that. There may be none. */
    public List<Remedy> remedies() {
        return List.of(remedies);
    }

    @Override
    public String getMessage() {
        return String.join("; ", problems);
    }
}
