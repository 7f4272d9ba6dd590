package dev.agentbridge.internal.core;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Removes old tasks that nothing depends on any more. The decision and usage logs are never touched. */
public final class Pruner {
    private final Host host;
    private final Gate gate;
    private final Workspaces workspaces;
    private final ChangeSteps steps;
    private final FrozenChanges changes;

    Pruner(Host host, Gate gate, Workspaces workspaces, ChangeSteps steps, FrozenChanges changes) {
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
        this.steps = steps;
        this.changes = changes;
    }

    public List<Task> prune(Duration olderThan) {
        gate.admitOwner("prune");
        Instant cutoff = host.clock().instant().minus(olderThan);
        List<TaskRecord> all = host.records().all();
        Set<String> needed = all.stream()
                .filter(task -> !task.status.isFinished() || task.needsDecision())
                .flatMap(task -> Stream.of(
                        task.continues, task.retryOf, task.request.from().orElse(null)))
                .filter(Objects::nonNull)
                .collect(toSet());
        List<Task> removed = new ArrayList<>();
        for (TaskRecord candidate : all) {
            host.patience().requireNotStopped("every task was pruned");
            try {
                if (isSpent(candidate, cutoff)
                        && !needed.contains(candidate.id)
                        && steps.withSettled(
                                candidate.id, host.patience(), task -> isSpent(task, cutoff) && remove(task))) {
                    removed.add(candidate.view());
                }
            } catch (RuntimeException e) {
                host.report("pruning task " + candidate.id, e);
            }
        }
        host.lease().sweep();
        host.supervisor().forgetOldQueries();
        Stream.of(
                        host.state().worktrees(),
                        host.state().isolationNotes(),
                        host.state().scratch())
                .forEach(this::sweep);
        return List.copyOf(removed);
    }

    private static boolean isSpent(TaskRecord task, Instant cutoff) {
        return task.endedAt != null
                && !task.endedAt.isAfter(cutoff)
                && !task.needsDecision()
                && !task.hasUnappliedWork();
    }

    private void sweep(Path directory) {
        try {
            Trash.sweep(directory);
        } catch (BridgeException e) {
            host.problems().accept(e);
        }
    }

    private boolean remove(TaskRecord task) {
        if (task.request.isolation() == Isolation.WORKTREE && task.discardedAt == null) {
            IsolatedWorkspace copy = workspaces.open(task.hasWorktree ? changes.locate(task) : task);
            steps.reasonToKeepWorktree(task, copy).ifPresent(reason -> {
                throw new BridgeException(
                        BridgeException.Code.ISOLATION,
                        "task " + task.id + " is kept, since " + reason
                                + "; take what you need from it, and then delete it");
            });
            copy.discard();
        }
        Stream.of("stdout", "stderr").forEach(stream -> Disk.delete(host.state().log(task.id, stream)));
        host.records().delete(task.id);
        return true;
    }
}
