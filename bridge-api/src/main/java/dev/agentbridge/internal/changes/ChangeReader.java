package dev.agentbridge.internal.changes;

import static java.util.stream.Collectors.joining;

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
import java.util.stream.IntStream;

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
                        withSigns(file.hunks(), masker.mask(file.hunks())),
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

    /** The plus of an added line can pass for a part of a key, and without it every later line would be miscounted. */
    private static String withSigns(String hunks, String masked) {
        if (masked.equals(hunks)) {
            return masked;
        }
        String[] before = hunks.split("\n", -1);
        String[] after = masked.split("\n", -1);
        return before.length != after.length
                ? masked
                : IntStream.range(0, after.length)
                        .mapToObj(i -> before[i].isEmpty() || after[i].startsWith(before[i].substring(0, 1))
                                ? after[i]
                                : before[i].charAt(0) + after[i])
                        .collect(joining("\n"));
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
