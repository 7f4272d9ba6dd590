package dev.agentbridge.internal.changes;

import dev.agentbridge.internal.checks.AddedSecrets;
import dev.agentbridge.internal.checks.Inspector;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;

/** Reads a task's frozen changes. Thread-safe. */
public record ChangeReader(
        TaskRecords records,
        ConfigSource configs,
        Workspaces workspaces,
        FrozenChanges frozen,
        AddedSecrets secrets,
        Inspector inspector,
        ChangeSteps steps,
        Patience patience) {
    private record MaskedDiff(
            Change change, int added, int removed, List<String> notes, String hunks, Optional<String> contentId)
            implements FileDiff {}

    public List<FileDiff> diff(String id, List<String> paths) {
        TaskRecord task = records.get(id);
        return masked(task, open(task).diff(paths));
    }

    public List<FileDiff> appliedParts(String id) {
        TaskRecord task = records.get(id);
        return masked(task, open(task).settledDiff());
    }

    public List<String> checkFiles(String id) {
        IsolatedWorkspace copy = open(records.get(id));
        return inspector.checkFiles(records.get(id), copy);
    }

    public String commitMessage(String id) {
        return CommitMessage.of(steps.chainOf(records.get(id)));
    }

    private List<FileDiff> masked(TaskRecord task, List<FileDiff> files) {
        // Finding the login may start the agent's program, so that is left to the changes that hold a secret, or may
        // have in an applied part.
        Masker masker = task.changes().review().kinds().contains(Concern.Kind.SECRET)
                        || !task.view().appliedPaths().isEmpty()
                ? secrets.maskerFor(task, patience)
                : configs.current().masker();
        return files.stream()
                .<FileDiff>map(file -> new MaskedDiff(
                        file.change(),
                        file.added(),
                        file.removed(),
                        file.notes(),
                        masker.mask(file.hunks()),
                        file.contentId()))
                .toList();
    }

    public void writePatch(String id, List<String> paths, OutputStream out) {
        open(records.get(id)).writePatch(paths, out);
    }

    public List<String> laterEdits(String id) {
        TaskRecord task = frozen.followMove(records.get(id));
        boolean hasBoth = task.isFinished()
                && task.changes().hasWorktree()
                && task.changes().isAvailable();
        return hasBoth ? workspaces.open(task).laterEdits() : List.of();
    }

    private IsolatedWorkspace open(TaskRecord found) {
        TaskRecord task = frozen.ensureFrozen(found);
        if (!task.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE,
                    "task " + task.id() + " has not ended, so its changes are not recorded yet; wait for it");
        }
        if (!task.changes().isAvailable()) {
            String why = task.changes().isDiscarded()
                    ? "they were discarded"
                    : task.runsInPlace() ? "it ran in place; look at the workspace itself" : "it never got a worktree";
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST, "task " + task.id() + " has no changes to show: " + why);
        }
        return workspaces.open(task);
    }
}
