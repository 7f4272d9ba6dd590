package dev.agentbridge.internal.changes;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.internal.policy.DecisionGuard;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.store.Lease;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.internal.task.CatalogEntry;
import dev.agentbridge.internal.task.RequestKeys;
import dev.agentbridge.internal.task.TaskCatalog;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.PruneReport;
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
    /** Of the tasks that stay only because they are recent, so many are read and measured. */
    private static final int MOST_RECENT_LISTED = 100;

    private final TaskRecords records;
    private final TaskCatalog catalog;
    private final StateDirectory state;
    private final DecisionGuard guard;
    private final Workspaces workspaces;
    private final ChangeSteps steps;
    private final FrozenChanges frozen;
    private final Lease lease;
    private final RequestKeys keys;
    private final ProcessLauncher launcher;
    private final Clock clock;
    private final ProblemReporter problems;
    private final Patience patience;

    public Pruner(
            TaskRecords records,
            TaskCatalog catalog,
            StateDirectory state,
            DecisionGuard guard,
            Workspaces workspaces,
            ChangeSteps steps,
            FrozenChanges frozen,
            Lease lease,
            RequestKeys keys,
            ProcessLauncher launcher,
            Clock clock,
            ProblemReporter problems,
            Patience patience) {
        this.records = records;
        this.catalog = catalog;
        this.state = state;
        this.guard = guard;
        this.workspaces = workspaces;
        this.steps = steps;
        this.frozen = frozen;
        this.lease = lease;
        this.keys = keys;
        this.launcher = launcher;
        this.clock = clock;
        this.problems = problems;
        this.patience = patience;
    }

    /** Sizes are given as zero unless they are asked for, since measuring reads every worktree. */
    public PruneReport prune(Duration olderThan, boolean measures) {
        guard.admitOwner("prune");
        Instant cutoff = clock.instant().minus(olderThan);
        List<CatalogEntry> entries = catalog.entries();
        List<CatalogEntry> toRead = new ArrayList<>();
        int recent = 0;
        for (CatalogEntry entry : entries) {
            if (!entry.isSettledAfter(cutoff) || recent++ < MOST_RECENT_LISTED) {
                toRead.add(entry);
            }
        }
        List<TaskRecord> all = catalog.read(toRead.stream()).toList();
        Set<String> needed = all.stream()
                .filter(task -> !task.isFinished() || task.needsDecision())
                .flatMap(Pruner::tasksNeededBy)
                .collect(toSet());
        List<Task> removed = new ArrayList<>();
        List<PruneReport.Kept> kept = new ArrayList<>();
        for (TaskRecord task : all) {
            patience.requireNotStopped("every task was pruned");
            reasonToKeep(task, cutoff)
                    .or(() -> needed.contains(task.id()) || leadsToItsKey(task)
                            ? Optional.of(PruneReport.Reason.NEEDED)
                            : tryToRemove(task.id(), cutoff))
                    .ifPresentOrElse(
                            reason -> kept.add(
                                    new PruneReport.Kept(task.view(), reason, measures ? bytesOf(task.id()) : 0)),
                            () -> removed.add(task.view()));
        }
        lease.sweep();
        launcher.forgetOldQueries();
        if (!removed.isEmpty()) {
            tidy(keys::sweep);
        }
        Stream.of(state.root(), state.worktrees(), state.isolationNotes(), state.sandboxes(), state.scratch())
                .forEach(directory -> tidy(() -> Trash.sweep(directory)));

        return new PruneReport(removed, kept, entries.size() - toRead.size());
    }

    private static Stream<String> tasksNeededBy(TaskRecord task) {
        return Stream.of(
                        task.origin().continues().stream(),
                        task.rerun().retryOf().stream(),
                        task.request().from().stream(),
                        task.request().after().stream())
                .flatMap(ids -> ids);
    }

    /** A key reaches a re-run only through the task that was approved. */
    private boolean leadsToItsKey(TaskRecord task) {
        return task.request().key().isPresent()
                && task.approval().rerunId().filter(records::exists).isPresent();
    }

    private static Optional<PruneReport.Reason> reasonToKeep(TaskRecord task, Instant cutoff) {
        if (!task.isFinished()) {
            return Optional.of(PruneReport.Reason.ACTIVE);
        }
        if (task.needsDecision()) {
            return Optional.of(PruneReport.Reason.NEEDS_DECISION);
        }
        if (task.hasUnappliedWork()) {
            return Optional.of(PruneReport.Reason.UNAPPLIED_WORK);
        }
        return task.lifecycle().endedAt().filter(end -> !end.isAfter(cutoff)).isPresent()
                ? Optional.empty()
                : Optional.of(PruneReport.Reason.RECENT);
    }

    /** Returns why the task stays after all, if it does. */
    private Optional<PruneReport.Reason> tryToRemove(String id, Instant cutoff) {
        try {
            return steps.withStepsFinished(id, patience, task -> {
                Optional<PruneReport.Reason> reason = reasonToKeep(task, cutoff);
                if (reason.isEmpty()) {
                    remove(task);
                }
                return reason;
            });
        } catch (RuntimeException e) {
            problems.report("pruning task " + id, e);
            return Optional.of(PruneReport.Reason.BLOCKED);
        }
    }

    private long bytesOf(String id) {
        return Stream.concat(
                        smallFilesOf(id),
                        Stream.of(workspaces.root(id), state.isolationNotes().resolve(id), state.sandbox(id)))
                .mapToLong(Trees::bytes)
                .sum();
    }

    private Stream<Path> smallFilesOf(String id) {
        return Stream.of(
                state.log(id, "stdout"),
                state.log(id, "stderr"),
                state.events(id),
                state.shownRequest(id),
                state.launchFile(id));
    }

    private void tidy(Runnable step) {
        try {
            step.run();
        } catch (BridgeException e) {
            problems.report(e);
        }
    }

    private void remove(TaskRecord task) {
        if (task.request().isolation() == Isolation.WORKTREE && !task.changes().isDiscarded()) {
            IsolatedWorkspace copy = workspaces.open(task.changes().hasWorktree() ? frozen.followMove(task) : task);
            steps.reasonToKeepWorktree(task, copy).ifPresent(reason -> {
                throw new BridgeException(
                        BridgeException.Code.ISOLATION,
                        "task " + task.id() + " is kept, since " + reason
                                + "; take what you need from it, and then delete it");
            });
            copy.prune();
        }
        smallFilesOf(task.id()).forEach(Disk::delete);
        if (task.changes().isDiscarded()) {
            // A folder that was in use at the discard has stayed.
            Trash.remove(workspaces.root(task.id()));
        }
        Trash.remove(state.sandbox(task.id()));
        records.delete(task.id());
    }
}
