package dev.agentbridge.internal.core;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.io.OutputStream;
import java.util.List;

/** Reads a task's frozen changes. */
public final class Reviews {
    private record MaskedDiff(Change change, int added, int removed, List<String> notes, String hunks)
            implements FileDiff {}

    private final Host host;
    private final Workspaces workspaces;

    private final FrozenChanges changes;

    Reviews(Host host, Workspaces workspaces, FrozenChanges changes) {
        this.changes = changes;
        this.host = host;
        this.workspaces = workspaces;
    }

    public List<FileDiff> diff(String id, List<String> paths) {
        Masker masker = host.config().current().masker();
        return open(id).diff(paths).stream()
                .<FileDiff>map(file -> new MaskedDiff(
                        file.change(), file.added(), file.removed(), file.notes(), masker.mask(file.hunks())))
                .toList();
    }

    public void writePatch(String id, List<String> paths, OutputStream out) {
        open(id).writePatch(paths, out);
    }

    public List<String> laterEdits(String id) {
        TaskRecord task = changes.locate(host.records().get(id));
        boolean hasBoth =
                task.status.isFinished() && task.hasWorktree && task.frozen != null && task.discardedAt == null;
        return hasBoth ? workspaces.open(task).laterEdits() : List.of();
    }

    private IsolatedWorkspace open(String id) {
        TaskRecord task = changes.reach(host.records().get(id));
        if (!task.status.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE,
                    "task " + task.id + " has not ended, so its changes are not frozen yet; wait for it");
        }
        if (task.frozen == null || task.discardedAt != null) {
            String why = task.discardedAt != null
                    ? "they were discarded"
                    : task.request.isolation() == Isolation.NONE
                            ? "it ran in place; look at the workspace itself"
                            : "it never got a worktree";
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST, "task " + task.id + " has no changes to show: " + why);
        }
        return workspaces.open(task);
    }
}
