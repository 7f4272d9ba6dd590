package dev.agentbridge.internal.changes;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.history.CatalogEntry;
import dev.agentbridge.internal.history.TaskCatalog;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.permission.DecisionGuard;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.PruneReport;
import dev.agentbridge.model.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Removes old tasks that nothing depends on any more. The decision and usage logs are never touched. Thread-safe.
 *
 * @param housekeeping clears up after dead processes and removed tasks
 */
public record Pruner(
        TaskRecords records,
        TaskCatalog catalog,
        TaskFiles files,
        DecisionGuard guard,
        Runnable housekeeping,
        ProblemReporter problems,
        Patience patience) {
    /** Of the tasks that stay only because they are recent, so many are read and measured. */
    private static final int MOST_RECENT_LISTED = 100;

    public PruneReport prune(Duration olderThan) {
        guard.admitOwner(Decision.Action.PRUNE);
        Instant cutoff = records.now().minus(olderThan);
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
                            reason -> kept.add(new PruneReport.Kept(task.view(), reason, files.bytesOf(task.id()))),
                            () -> removed.add(task.view()));
        }
        tidy(housekeeping);
        files.folders().forEach(directory -> tidy(() -> Trash.sweep(directory)));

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
            return files.remove(id, patience, task -> reasonToKeep(task, cutoff));
        } catch (RuntimeException e) {
            problems.report("pruning task " + id, e);
            return Optional.of(PruneReport.Reason.BLOCKED);
        }
    }

    private void tidy(Runnable step) {
        try {
            step.run();
        } catch (BridgeException e) {
            problems.report(e);
        }
    }
}
