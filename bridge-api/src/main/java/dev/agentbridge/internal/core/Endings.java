package dev.agentbridge.internal.core;

import dev.agentbridge.internal.agent.AgentRun;
import dev.agentbridge.internal.store.DecisionRecord;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The last steps of a task, which are the same whether its own supervisor takes them or a later one. */
final class Endings {
    /** A re-run that ends so has not used its grant up, and the owner's decision must not be lost. */
    private static final Set<Failure.Cause> NOT_THE_GRANTS_FAULT = EnumSet.of(
            Failure.Cause.QUOTA,
            Failure.Cause.AUTH,
            Failure.Cause.SETUP,
            Failure.Cause.UNAVAILABLE,
            Failure.Cause.BUDGET,
            Failure.Cause.INTERRUPTED);

    private final Host host;
    private final Offers offers;

    Endings(Host host, Offers offers) {
        this.host = host;
        this.offers = offers;
    }

    static AgentResult review(AgentRun run, AgentResult result) {
        try {
            return run.agent().adapter().review(run, result);
        } catch (RuntimeException | LinkageError | AssertionError e) {
            run.warn("refusals may be missing, since the adapter could not review the run: " + e.getMessage());
            return result;
        }
    }

    /** Adds the attempt under way, if there is one, to the record and the usage log. */
    void closeAttempt(TaskRecord task) {
        if (task.attemptStartedAt == null) {
            return;
        }
        // Nobody knows when an interrupted attempt ended, and the time until its recovery would be far too long.
        boolean interrupted = task.failure != null && task.failure.cause() == Failure.Cause.INTERRUPTED;
        Instant end = interrupted
                ? Instant.ofEpochMilli(
                        host.state().log(task.id, "stdout").toFile().lastModified())
                : Instant.now();
        Usage usage = interrupted ? task.attemptUsage.asPartial() : task.attemptUsage;
        Duration took = Duration.ofMillis(
                Math.max(0, Duration.between(task.attemptStartedAt, end).toMillis()));
        TaskRecord.Tried attempt = new TaskRecord.Tried(
                task.agent, Optional.ofNullable(task.failure), task.retryable, usage, took, Optional.empty());
        host.usage().add(task.id, task.attempts.size(), attempt);
        task.attempts =
                Stream.concat(task.attempts.stream(), Stream.of(attempt)).toList();
        task.attemptStartedAt = null;
        task.attemptUsage = Usage.NONE;
    }

    /** Keeps what the last attempt changed, and clears the way for the next. */
    void setAside(TaskRecord task, IsolatedWorkspace copy) {
        Optional<String> commit =
                copy.freeze().filter(frozen -> !frozen.changes().isEmpty()).map(IsolatedWorkspace.Frozen::id);
        List<TaskRecord.Tried> attempts = new ArrayList<>(task.attempts);
        int last = attempts.size() - 1;
        while (last > 0 && attempts.get(last).duration().isZero()) {
            last--;
        }
        TaskRecord.Tried ran = attempts.get(last);
        attempts.set(
                last,
                new TaskRecord.Tried(
                        ran.agent(), ran.failure(), ran.isRetryable(), ran.usage(), ran.duration(), commit));
        task.attempts = List.copyOf(attempts);
        copy.reset();
    }

    void freeze(Progress progress, @Nullable IsolatedWorkspace copy) {
        TaskRecord task = progress.task;
        if (copy == null || task.frozen != null) {
            return;
        }
        try {
            FrozenChanges.record(task, FrozenChanges.freeze(copy));
        } catch (RuntimeException e) {
            String message = FrozenChanges.notFrozen(
                    task, e instanceof BridgeException known ? known.getMessage() : e.toString());
            progress.warn(message);
            if (task.status == TaskStatus.COMPLETED && progress.isCanceled()) {
                task.end(TaskStatus.CANCELED, null);
            } else if (task.status == TaskStatus.COMPLETED) {
                task.fail(
                        Failure.Cause.SETUP,
                        Findings.of(host.config().latestValid()).message(message));
            }
        }
    }

    /** Works out what waits for the owner, and stores the end. */
    void finish(Progress progress, DecisionRecord... decisions) {
        TaskRecord task = progress.task;
        closeAttempt(task);
        task.held = null;
        boolean grantUnused =
                task.failure != null ? NOT_THE_GRANTS_FAULT.contains(task.failure.cause()) : task.attempts.isEmpty();
        TaskRecord approved = task.retryOf != null && grantUnused
                ? host.records().find(task.retryOf).orElse(null)
                : null;
        offers.queue(task, progress::warn, progress.patience());
        if (approved != null) {
            offers.queueAgain(task, approved);
        }
        task.endedAt = host.clock().instant();
        progress.save(decisions);
    }
}
