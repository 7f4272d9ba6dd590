package dev.agentbridge.internal.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.agent.AgentRun;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.RequestForm;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One task from its admission to its stored end: each member of its pool in turn, then the freeze and the verify. */
public final class TaskRun {
    private static final Set<Failure.Cause> REASONS_TO_MOVE_ON =
            EnumSet.of(Failure.Cause.QUOTA, Failure.Cause.AUTH, Failure.Cause.UNAVAILABLE);

    private final Host host;
    private final Gate gate;
    private final Workspaces workspaces;
    private final Endings endings;
    private final HeldCalls.Handler handler;
    private final Progress progress;
    private final TaskRecord task;
    private final CompletableFuture<Task> outcome = new CompletableFuture<>();
    private final CompletableFuture<Task> delivered = new CompletableFuture<>();
    private @Nullable IsolatedWorkspace copy;
    private @Nullable String ranLast;

    TaskRun(
            Host host,
            Gate gate,
            Workspaces workspaces,
            Endings endings,
            HeldCalls.Handler handler,
            Progress progress) {
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
        this.endings = endings;
        this.handler = handler;
        this.progress = progress;
        this.task = progress.task;
    }

    public String id() {
        return task.id;
    }

    /** Completes once the end is stored and the listener has had its chance to see it. */
    public CompletableFuture<Task> result() {
        return delivered;
    }

    /** Waits, whatever interrupts come, until nothing of the task runs any more. */
    public void awaitStopped() {
        outcome.handle((ended, failure) -> true).join();
    }

    Progress progress() {
        return progress;
    }

    void execute() {
        try (Subscription changes = host.signals().on(task.id, progress.alarm::ring)) {
            try {
                tryEachCandidate();
                endings.freeze(progress, copy);
                verify();
            } catch (RuntimeException e) {
                failOn(e);
                endings.freeze(progress, copy);
            }
            endings.finish(progress);
            conclude(progress.snapshot());
        } catch (RuntimeException | Error e) {
            abandon(e);
        }
    }

    /** Ends a task that never started, unless another process has done that already. */
    void cancelInQueue() {
        try {
            conclude(host.records().exclusively(() -> {
                if (!progress.refresh().status.isFinished()) {
                    task.end(TaskStatus.CANCELED, null);
                    endings.finish(progress);
                }
                return progress.refresh().view();
            }));
        } catch (RuntimeException e) {
            abandon(e);
        }
    }

    /** Gives up on a task whose end cannot be stored. This bridge's next call recovers it. */
    void abandon(Throwable cause) {
        outcome.completeExceptionally(cause);
    }

    void deliver() {
        progress.events.flush();
        try {
            delivered.complete(outcome.join());
        } catch (CompletionException e) {
            delivered.completeExceptionally(requireNonNullElse(e.getCause(), e));
        }
    }

    private void conclude(Task ended) {
        progress.events.publish(new TaskEvent.StatusChanged(ended));
        outcome.complete(ended);
    }

    private void tryEachCandidate() {
        for (int i = 0; i < task.candidates.size(); i++) {
            Config config = host.config().current();
            gate.requireAdmissible(config, task.request.workspace());
            if (!attempt(task.candidates.get(i), config, i + 1 < task.candidates.size())) {
                return;
            }
        }
        // Waiting helps with a quota, so that outranks a later member's being missing.
        task.attempts.stream()
                .filter(attempt -> attempt.failure()
                        .filter(failure -> failure.cause() == Failure.Cause.QUOTA)
                        .isPresent())
                .reduce((first, last) -> last)
                .ifPresent(spent -> {
                    task.end(TaskStatus.FAILED, spent.failure().orElse(null));
                    task.retryable = spent.isRetryable();
                });
    }

    /** Returns whether the task's pool should go on to its next member. */
    private boolean attempt(Profile submitted, Config config, boolean hasNext) {
        task.agent = submitted.name();
        Agent agent;
        try {
            agent = usableAgent(submitted, config);
        } catch (BridgeException unusable) {
            failOn(unusable);
            return skip();
        }
        Optional<Instant> cooling = host.agents().coolingUntil(task.agent).filter(until -> task.pooled);
        if (cooling.isPresent()) {
            task.fail(
                    Failure.Cause.QUOTA,
                    task.agent + " has no quota until " + cooling.get().truncatedTo(ChronoUnit.SECONDS)
                            + "; try again then");
            task.retryable = true;
            return skip();
        }

        // What one member was refused must never be offered to the next as a grant.
        Findings.of(config).record(task, AgentResult.builder().build(), List.of());
        ranLast = task.agent;
        Path directory = prepareDirectory();
        boolean inPlace = task.request.isolation() == Isolation.NONE;
        String before = inPlace && hasNext ? Fingerprint.of(directory) : "";
        task.end(TaskStatus.RUNNING, null);
        task.directory = directory.toString();
        task.attemptStartedAt = Instant.now();
        AgentRun run = new AgentRun(agent, task, directory, config.limits(), progress::warn);
        new GrantRules(host, workspaces, agent, task, progress.patience()).requireLaunchable();
        new AgentSession(host, config, progress, run, handler).execute();
        endings.closeAttempt(task);

        if (!movesOn() || progress.isCanceled()) {
            return false;
        }
        if (hasNext && inPlace && !Fingerprint.of(directory).equals(before)) {
            progress.warn(
                    task.agent + " had changed the workspace, so the task was not handed to the pool's next member");
            return false;
        }
        if (hasNext) {
            progress.warn(task.agent + " could not go on ("
                    + requireNonNull(task.failure).message() + "), so the pool's next member takes over");
        }
        return true;
    }

    private boolean skip() {
        boolean movesOn = movesOn();
        task.attempts = Stream.concat(
                        task.attempts.stream(),
                        Stream.of(new TaskRecord.Tried(
                                task.agent,
                                Optional.ofNullable(task.failure),
                                task.retryable,
                                Usage.NONE,
                                Duration.ZERO,
                                Optional.empty())))
                .toList();
        // The record still holds the refusals of the member that ran, and a re-run must go to that one.
        task.agent = requireNonNullElse(ranLast, task.agent);
        return movesOn;
    }

    private boolean movesOn() {
        return task.pooled && task.failure != null && REASONS_TO_MOVE_ON.contains(task.failure.cause());
    }

    private Agent usableAgent(Profile submitted, Config config) {
        Agent agent = host.configuredAgent(submitted, config).givingUpWhen(progress::lookForCancel);
        int most = agent.adapter().describe().maxRequestBytes();
        if (RequestForm.bytes(task.request) > most) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE,
                    submitted.name() + " reads at most " + most + " bytes of a prompt; shorten the task");
        }
        agent.installation();
        return agent;
    }

    private Path prepareDirectory() {
        if (task.request.isolation() == Isolation.NONE) {
            return task.request.workspace();
        }
        if (copy != null) {
            endings.setAside(task, copy);
        }
        copy = workspaces.openDuringRun(task, progress::warn, progress.patience());
        task.hasWorktree = true;
        task.end(TaskStatus.RUNNING, null);
        progress.save();
        if (task.continues == null) {
            return copy.create(task.request.includeUncommitted());
        }
        TaskRecord earlier = Intake.requireChanges(host.records().get(task.continues));
        IsolatedWorkspace source = workspaces.openDuringRun(earlier, progress::warn, progress.patience());
        warnOfLaterEdits(earlier, source);
        return copy.createFrom(source, earlier.appliedAt != null && earlier.branch == null);
    }

    private void warnOfLaterEdits(TaskRecord earlier, IsolatedWorkspace source) {
        try {
            List<String> paths = earlier.hasWorktree ? source.laterEdits() : List.of();
            if (!paths.isEmpty()) {
                progress.warn(
                        FrozenChanges.describeLaterEdits(earlier, paths) + ", and this task does not start from them");
            }
        } catch (BridgeException e) {
            progress.warn("the earlier task's worktree could not be checked for later edits: " + e.getMessage());
        }
    }

    private void verify() {
        String command = task.trustedVerify().orElse(null);
        if (command == null || task.status != TaskStatus.COMPLETED) {
            return;
        }
        // The record must not read as completed while the verdict is still out.
        task.status = TaskStatus.RUNNING;
        progress.save();
        ShellCommands shell = new ShellCommands(host, task.id, progress::warn, progress.patience());
        Predicate<Path> check = directory -> {
            task.verification = shell.run(command, directory);
            return task.verification.passed();
        };
        boolean passed;
        try {
            passed = copy == null ? check.test(task.request.workspace()) : copy.verify(check);
        } catch (BridgeException notPrepared) {
            task.verification = new TaskRecord.Checked(
                    task.maskedRequest.verify().orElse(""),
                    false,
                    OptionalInt.empty(),
                    Findings.of(host.config().latestValid()).message(notPrepared.getMessage()));
            passed = false;
        }
        task.status = !passed && progress.isCanceled() ? TaskStatus.CANCELED : TaskStatus.COMPLETED;
    }

    private void failOn(RuntimeException e) {
        BridgeException.Code code = e instanceof BridgeException known ? known.code() : BridgeException.Code.ISOLATION;
        String message = Findings.of(host.config().latestValid())
                .message(e instanceof BridgeException known ? known.getMessage() : e.toString());
        if (progress.isCanceled() || code == BridgeException.Code.DELEGATION_OFF) {
            task.end(TaskStatus.CANCELED, null);
        } else if (code == BridgeException.Code.TIMEOUT) {
            progress.warn(message);
            task.end(TaskStatus.TIMEOUT, null);
        } else {
            task.fail(
                    switch (code) {
                        case AGENT_UNAVAILABLE -> Failure.Cause.UNAVAILABLE;
                        case BUDGET -> Failure.Cause.BUDGET;
                        default -> Failure.Cause.SETUP;
                    },
                    message);
        }
    }
}
