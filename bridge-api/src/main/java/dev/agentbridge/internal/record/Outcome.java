package dev.agentbridge.internal.record;

import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskStatus;
import java.util.Optional;
import java.util.Set;

/**
 * How an agent's session or a whole task ended.
 *
 * @param failure the cause, which is there exactly when the status is {@code FAILED}
 * @param retryable whether the same request may succeed later
 */
public record Outcome(TaskStatus status, Optional<Failure> failure, boolean retryable) {
    public static final Outcome COMPLETED = new Outcome(TaskStatus.COMPLETED, Optional.empty(), false);
    public static final Outcome CANCELED = new Outcome(TaskStatus.CANCELED, Optional.empty(), false);
    public static final Outcome TIMED_OUT = new Outcome(TaskStatus.TIMEOUT, Optional.empty(), false);

    public Outcome {
        if (!status.isFinished()
                || failure.isPresent() != (status == TaskStatus.FAILED)
                || (retryable && failure.isEmpty())) {
            throw new IllegalArgumentException("no task ends as " + status + " with the failure " + failure);
        }
    }

    public static Outcome failed(Failure failure, boolean retryable) {
        return new Outcome(TaskStatus.FAILED, Optional.of(failure), retryable);
    }

    public static Outcome failed(Failure.Cause cause, String message) {
        return failed(new Failure(cause, message), false);
    }

    public boolean isCompleted() {
        return status == TaskStatus.COMPLETED;
    }

    /** Whether this is a failure with one of these causes. */
    public boolean failedOn(Set<Failure.Cause> causes) {
        return failure.map(Failure::cause).filter(causes::contains).isPresent();
    }

    public boolean failedOn(Failure.Cause cause) {
        return failedOn(Set.of(cause));
    }
}
