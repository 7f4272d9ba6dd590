package dev.agentbridge.internal.changes;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.policy.DecisionGuard;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.store.Lease;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Removes old tasks that nothing depends on any more. The decision and usage logs are never touched. Thread-safe. */
public final class Pruner {

    private final TaskRecords records;
    private final StateDirectory state;
    private final DecisionGuard guard;
    private final Workspaces workspaces;
    private final ChangeSteps steps;
    private final FrozenChanges frozen;
    private final Lease lease;
    private final ProcessLauncher launcher;
    private final Clock clock;
    private final ProblemReporter problems;
    private final Patience patience;

    public Pruner(
            TaskRecords records,
            StateDirectory state,
            DecisionGuard guard,
            Workspaces workspaces,
            ChangeSteps steps,
            FrozenChanges frozen,
            Lease lease,
            ProcessLauncher launcher,
            Clock clock,
            ProblemReporter problems,
            Patience patience) {
        this.records = records;
        this.state = state;
        this.guard = guard;
        this.workspaces = workspaces;
        this.steps = steps;
        this.frozen = frozen;
        this.lease = lease;
        this.launcher = launcher;
        this.clock = clock;
        this.problems = problems;
        this.patience = patience;
    }

    public List<Task> prune(Duration olderThan) {
        guard.admitOwner("prune");
        Instant cutoff = clock.instant().minus(olderThan);
        List<TaskRecord> all = records.all();
        Set<String> needed = all.stream()
                .filter(task -> !task.isFinished() || task.needsDecision())
                .flatMap(task -> Stream.of(
                        task.origin().continues(),
                        task.rerun().retryOf(),
                        task.request().from()))
                .flatMap(Optional::stream)
                .collect(toSet());
        List<Task> removed = new ArrayList<>();
        for (TaskRecord candidate : all) {
            patience.requireNotStopped("every task was pruned");
            try {
                if (isPrunable(candidate, cutoff)
                        && !needed.contains(candidate.id())
                        && steps.withStepsFinished(
                                candidate.id(), patience, task -> isPrunable(task, cutoff) && remove(task))) {
                    removed.add(candidate.view());
                }
            } catch (RuntimeException e) {
                problems.report("pruning task " + candidate.id(), e);
            }
        }
        lease.sweep();
        launcher.forgetOldQueries();
        Stream.of(state.worktrees(), state.isolationNotes(), state.sandboxes(), state.scratch())
                .forEach(this::sweep);
        return List.copyOf(removed);
    }

    private static boolean isPrunable(TaskRecord task, Instant cutoff) {
        return task.lifecycle().endedAt().filter(end -> !end.isAfter(cutoff)).isPresent()
                && !task.needsDecision()
                && !task.hasUnappliedWork();
    }

    private void sweep(Path directory) {
        try {
            Trash.sweep(directory);
        } catch (BridgeException e) {
            problems.report(e);
        }
    }

    private boolean remove(TaskRecord task) {
        if (task.request().isolation() == Isolation.WORKTREE && !task.changes().isDiscarded()) {
            IsolatedWorkspace copy = workspaces.open(task.changes().hasWorktree() ? frozen.followMove(task) : task);
            steps.reasonToKeepWorktree(task, copy).ifPresent(reason -> {
                throw new BridgeException(
                        BridgeException.Code.ISOLATION,
                        "task " + task.id() + " is kept, since " + reason
                                + "; take what you need from it, and then delete it");
            });
            copy.discard();
        }
        Stream.of("stdout", "stderr").forEach(stream -> Disk.delete(state.log(task.id(), stream)));
        Disk.delete(state.shownRequest(task.id()));
        Disk.delete(state.launchFile(task.id()));
        Trash.remove(state.sandbox(task.id()));
        records.delete(task.id());
        return true;
    }
}
