package dev.agentbridge.internal.core;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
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
    private final Applies applies;

    Pruner(Host host, Gate gate, Workspaces workspaces, Applies applies) {
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
        this.applies = applies;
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
            try {
                if (isSpent(candidate, cutoff)
                        && !needed.contains(candidate.id)
                        && applies.withSettled(candidate.id, task -> isSpent(task, cutoff) && remove(task))) {
                    removed.add(candidate.view());
                }
            } catch (BridgeException e) {
                host.problems().accept(e);
            }
        }
        host.lease().sweep();
        host.supervisor().forgetOldQueries();
        Stream.of(
                        host.state().worktrees(),
                        host.state().isolationNotes(),
                        host.state().scratch())
                .forEach(Trash::sweep);
        return List.copyOf(removed);
    }

    private static boolean isSpent(TaskRecord task, Instant cutoff) {
        return task.endedAt != null
                && !task.endedAt.isAfter(cutoff)
                && !task.needsDecision()
                && !task.hasUnappliedWork();
    }

    private boolean remove(TaskRecord task) {
        if (task.request.isolation() == Isolation.WORKTREE && task.discardedAt == null) {
            workspaces.open(task).discard();
        }
        Stream.of("stdout", "stderr").forEach(stream -> Disk.delete(host.state().log(task.id, stream)));
        host.records().delete(task.id);
        return true;
    }
}
