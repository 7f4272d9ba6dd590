package dev.agentbridge.cli;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Task;

/** The exit codes, in the order in which they win when several apply. */
enum ExitCode {
    CANCELED(130),
    AGENT_UNAVAILABLE(6),
    TRY_LATER(5),
    NEEDS_APPROVAL(3),
    TIMEOUT(4),
    FAILED(1),
    REFUSED(7),
    USAGE(2),
    DONE(0);

    final int value;

    ExitCode(int value) {
        this.value = value;
    }

    /** The verdict decides. Only among the runs that did not finish does the cause say more. */
    static ExitCode of(Task task, boolean failOnSuspected) {
        ExitCode code = task.verdict()
                .map(verdict -> switch (verdict) {
                    case PASSED, UNVERIFIED, NO_CHANGES -> DONE;
                    case NEEDS_REVIEW, FAILED_CHECKS -> REFUSED;
                    case NEEDS_APPROVAL -> NEEDS_APPROVAL;
                    case GAVE_UP -> FAILED;
                    case NOT_FINISHED ->
                        switch (task.status()) {
                            case CANCELED -> CANCELED;
                            case TIMEOUT -> TIMEOUT;
                            default ->
                                task.failure()
                                        .map(failure -> of(failure.cause()))
                                        .orElse(FAILED);
                        };
                })
                .orElse(DONE);
        return awaitsOwner(task, failOnSuspected) ? code.or(NEEDS_APPROVAL) : code;
    }

    static ExitCode of(BridgeException.Code code) {
        return switch (code) {
            case INVALID_REQUEST, INVALID_CONFIG, UNKNOWN_TASK, INVALID_IMPORT -> USAGE;
            case GRANT_REFUSED,
                    ALREADY_DECIDED,
                    REQUEST_NOT_NAMED,
                    STILL_ACTIVE,
                    INSIDE_TASK,
                    DELEGATION_OFF,
                    NEEDS_REVIEW,
                    NOT_PUBLISHED,
                    WORKSPACE_NOT_ALLOWED -> REFUSED;
            case BUDGET -> TRY_LATER;
            case CANCELED -> CANCELED;
            case TIMEOUT -> TIMEOUT;
            case AGENT_UNAVAILABLE, SANDBOX_UNAVAILABLE -> AGENT_UNAVAILABLE;
            default -> FAILED;
        };
    }

    ExitCode or(ExitCode other) {
        return compareTo(other) <= 0 ? this : other;
    }

    private static boolean awaitsOwner(Task task, boolean failOnSuspected) {
        return task.needsDecision()
                && task.refusals().stream()
                        .anyMatch(refusal -> !refusal.isAnswered() && (failOnSuspected || !refusal.isSuspected()));
    }

    private static ExitCode of(Failure.Cause cause) {
        return switch (cause) {
            case AUTH, UNAVAILABLE -> AGENT_UNAVAILABLE;
            case QUOTA, BUDGET -> TRY_LATER;
            default -> FAILED;
        };
    }
}
