package dev.agentbridge.internal.core;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.agent.AgentRun;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.store.Records;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finishes what dead processes left: their running tasks, and their half-done applies and discards. */
final class Recovery {
    private final Host host;
    private final Workspaces workspaces;
    private final Endings endings;
    private final ChangeSteps steps;

    /** Any call may be the one that recovers, so no step gets more than the grace that follows a cancel. */
    private final Patience brief;

    Recovery(Host host, Workspaces workspaces, Endings endings, ChangeSteps steps) {
        this.host = host;
        this.workspaces = workspaces;
        this.endings = endings;
        this.steps = steps;
        this.brief = host.patience().until(() -> true);
    }

    /** Never throws: a task that cannot be recovered now is reported, and must not keep the owner from the others. */
    void run() {
        for (String index : List.of(Records.RUNNING, Records.QUEUED, Records.UNSETTLED)) {
            for (String id : host.records().ids(index)) {
                try {
                    if (!host.supervising().contains(id) && !host.closing().get()) {
                        inspect(id, index);
                    }
                } catch (RuntimeException | LinkageError | AssertionError e) {
                    host.report("the recovery of task " + id, e);
                }
            }
        }
    }

    private void inspect(String id, String index) {
        Optional<TaskRecord> found = host.records().find(id);
        if (found.isEmpty()) {
            if (!host.records().exists(id)) {
                host.records().reindex(id);
            }
        } else if (!Records.indexes(found.get()).contains(index)) {
            host.records().reindex(id);
        } else if (isAbandoned(found.get()) && !host.supervisor().isInsideTask()) {
            if (index.equals(Records.UNSETTLED)) {
                steps.withSettled(id, brief, task -> task);
            } else {
                takeOverAndEnd(id);
            }
        }
    }

    /** Whether the task's process has died, or is this one and has given up a step that it could not store or finish. */
    boolean isAbandoned(TaskRecord task) {
        boolean givenUp = task.supervisor.equals(host.lease().name())
                && !host.supervising().contains(task.id);
        return givenUp || !host.lease().isAlive(task.supervisor);
    }

    void takeOverAndEnd(String id) {
        // Needed from here on, and better found broken before the task has changed hands.
        host.config().latestValid();
        claim(id).ifPresent(task -> {
            try {
                endInterrupted(task);
            } finally {
                host.supervising().remove(id);
            }
        });
    }

    /** Takes the task over, so that only one process recovers it and another does if this one dies too. */
    private Optional<TaskRecord> claim(String id) {
        return host.records().exclusively(() -> {
            TaskRecord task = host.records().get(id);
            if (task.status.isFinished() || !isAbandoned(task)) {
                return Optional.empty();
            }
            task.supervisor = host.lease().take();
            host.records().commit(List.of(task));
            host.supervising().add(id);
            return Optional.of(task);
        });
    }

    private void endInterrupted(TaskRecord task) {
        Progress progress = new Progress(host, task, null);
        // This keeps the waits of the last steps short, as it does for a task that is canceled.
        progress.cancel();
        host.supervisor()
                .stopLeftovers(task.launchedBy, task.id)
                .forEach(survivor -> progress.warn(Findings.survivorWarning(survivor)));
        task.fail(
                Failure.Cause.INTERRUPTED,
                "the process that supervised this task died, or could not store its end; what the agent had done is kept");

        TaskRecord.Held held = progress.refresh().held;
        List<Refusal> refusals = new ArrayList<>(task.refusals);
        if (held != null && !Boolean.TRUE.equals(held.allowed())) {
            refusals.add(held.allowed() == null ? held.call() : held.call().withReason(Refusal.Reason.DECLINED));
        }
        Config config = host.config().latestValid();
        Findings.of(config).refuse(task, refusals);
        if (task.attemptStartedAt != null && task.conversationId != null && task.directory != null) {
            reviewSoFar(task, progress, config, Path.of(task.directory), task.conversationId);
        }
        IsolatedWorkspace copy = task.hasWorktree ? workspaces.openDuringRun(task, progress::warn, brief) : null;
        if (copy != null && task.frozen != null) {
            clearUpAfterVerify(copy, progress);
        }
        endings.freeze(progress, copy);
        if (held != null && held.allowed() == null) {
            endings.finish(progress, HeldCalls.expiry(host, task.id, held, "the supervising process died"));
        } else {
            endings.finish(progress);
        }
    }

    private static void clearUpAfterVerify(IsolatedWorkspace copy, Progress progress) {
        try {
            copy.recoverApply();
        } catch (BridgeException e) {
            progress.warn("what the verify command left could not be cleared up: " + e.getMessage());
        }
    }

    private void reviewSoFar(TaskRecord task, Progress progress, Config config, Path directory, String conversationId) {
        AgentResult soFar = AgentResult.builder()
                .answer(requireNonNullElse(task.response, ""))
                .refusals(task.refusals)
                .usage(task.attemptUsage)
                .conversationId(conversationId)
                .build();
        try {
            Findings.of(config)
                    .record(
                            task,
                            Endings.review(
                                    new AgentRun(
                                            host.agentOf(task, brief),
                                            task,
                                            directory,
                                            config.limits(),
                                            progress::warn),
                                    soFar),
                            List.of());
        } catch (BridgeException noAdapter) {
            progress.warn("refusals may be missing: " + noAdapter.getMessage());
        }
    }
}
