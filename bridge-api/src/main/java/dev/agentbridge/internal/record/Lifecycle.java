package dev.agentbridge.internal.record;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskStatus;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A task's status, and the process that is responsible for it. The methods here are the only transitions, and each throws
 * {@link IllegalStateException} in a state that it does not start from. Not thread-safe.
 *
 * <pre>
 * QUEUED  --start--------------------&gt; RUNNING
 * QUEUED  --end----------------------&gt; CANCELED, or FAILED as interrupted
 * RUNNING --awaitQuota---------------&gt; QUEUED
 * RUNNING --end----------------------&gt; COMPLETED, FAILED, TIMEOUT or CANCELED
 * FAILED  --completeAfterLateFreeze--&gt; COMPLETED
 * </pre>
 */
public final class Lifecycle {
    TaskStatus status = TaskStatus.QUEUED;

    @Nullable
    Failure failure;

    boolean retryable;

    @Nullable
    Instant startedAt;

    @Nullable
    Instant endedAt;

    boolean cancelRequested;

    @Nullable
    String cancelReason;

    /** The reset that a queued task waits for. It has no place in line until then. */
    @Nullable
    Instant quotaResetAt;

    /** Whether the task is meant for a process of its own, which has yet to take it. */
    boolean awaitsWorker;

    /** Orders the tasks that are queued at the same time. */
    long sequence;

    /** The lease of the process that is responsible for the task now. */
    String supervisor = "";

    /** The lease of the process that started the task's latest programs. */
    String launchedBy = "";

    Lifecycle() {}

    /** Gives a new task its place in the queue, and the process that will run it. */
    public void enqueue(long place, String lease) {
        require("be queued", isNew());
        sequence = place;
        superviseBy(lease);
    }

    /** Sets a queued task aside for a process that is about to be started for it. */
    public void offerToWorker() {
        require("be offered to a worker", status == TaskStatus.QUEUED);
        awaitsWorker = true;
    }

    public void adopt(String lease) {
        require("be adopted", awaitsWorker());
        awaitsWorker = false;
        superviseBy(lease);
    }

    public void start(Instant now) {
        require("start", status == TaskStatus.QUEUED);
        status = TaskStatus.RUNNING;
        startedAt = requireNonNullElse(startedAt, now);
    }

    /** Gives up the task's slot until its agents have quota again. */
    public void awaitQuota(Instant reset) {
        require("wait for quota", status == TaskStatus.RUNNING);
        status = TaskStatus.QUEUED;
        quotaResetAt = reset;
    }

    /** Gives a task that waited for quota its old place in line. */
    public void rejoinQueue() {
        require("get back in line", status == TaskStatus.QUEUED);
        quotaResetAt = null;
    }

    /** Asks the process that runs the task to stop it. */
    public void requestCancel(String reason) {
        require("be asked to stop", status == TaskStatus.RUNNING);
        cancelRequested = true;
        explainCancel(reason);
    }

    /** Notes why the task is canceled. The first reason stands. */
    public void explainCancel(String reason) {
        cancelReason = requireNonNullElse(cancelReason, reason);
    }

    public void end(Outcome outcome, Instant now) {
        boolean needsNoRun = outcome.equals(Outcome.CANCELED) || outcome.failedOn(Failure.Cause.INTERRUPTED);
        require(
                "end as " + Json.name(outcome.status()),
                status == TaskStatus.RUNNING || (status == TaskStatus.QUEUED && needsNoRun));
        set(outcome);
        endedAt = now;
        quotaResetAt = null;
    }

    /** Makes a new record stand for a task that ran and ended elsewhere, as in an export or an import. */
    public void restore(Outcome outcome, Optional<Instant> started, Optional<Instant> ended) {
        require("stand for another", isNew());
        set(outcome);
        startedAt = started.orElse(null);
        endedAt = ended.orElse(null);
    }

    /** Completes a task that failed only because its changes could not be frozen, now that they have been. */
    public void completeAfterLateFreeze() {
        require("complete after its end", failure != null && failure.cause() == Failure.Cause.SETUP);
        set(Outcome.COMPLETED);
    }

    /** Makes a process responsible for the task, and for the programs that are started for it from now on. */
    public void superviseBy(String lease) {
        supervisor = lease;
        launchedBy = lease;
    }

    /** Hands the task of a dead process to the one that recovers it. The dead one's programs stay on record, so that they can be stopped. */
    public void takeOver(String lease) {
        require("be taken over", !status.isFinished());
        awaitsWorker = false;
        supervisor = lease;
    }

    public TaskStatus status() {
        return status;
    }

    public Optional<Failure> failure() {
        return Optional.ofNullable(failure);
    }

    public Optional<Instant> startedAt() {
        return Optional.ofNullable(startedAt);
    }

    public Optional<Instant> endedAt() {
        return Optional.ofNullable(endedAt);
    }

    public long sequence() {
        return sequence;
    }

    public String supervisor() {
        return supervisor;
    }

    public String launchedBy() {
        return launchedBy;
    }

    public boolean isRetryable() {
        return retryable;
    }

    public boolean isCancelRequested() {
        return cancelRequested;
    }

    public Optional<String> cancelReason() {
        return Optional.ofNullable(cancelReason);
    }

    public Optional<Instant> quotaResetAt() {
        return Optional.ofNullable(quotaResetAt);
    }

    public boolean awaitsWorker() {
        return awaitsWorker && status == TaskStatus.QUEUED;
    }

    private boolean isNew() {
        return status == TaskStatus.QUEUED && supervisor.isEmpty();
    }

    private void set(Outcome outcome) {
        status = outcome.status();
        failure = outcome.failure().orElse(null);
        retryable = outcome.retryable();
    }

    private void require(String transition, boolean isLegal) {
        if (!isLegal) {
            throw new IllegalStateException("a task that is " + Json.name(status) + " cannot " + transition);
        }
    }
}
