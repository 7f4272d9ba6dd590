package dev.agentbridge.internal.changes;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.PruneReport;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** All that a task has in the state directory and in its repository. Thread-safe. */
public record TaskFiles(
        TaskRecords records, StateDirectory state, Workspaces workspaces, ChangeSteps steps, FrozenChanges frozen) {

    /** The size of a task's files in the state directory, without its record. */
    long bytesOf(String id) {
        return Stream.concat(
                        smallFilesOf(id),
                        Stream.of(workspaces.root(id), state.isolationNotes().resolve(id), state.sandbox(id)))
                .mapToLong(Trees::bytes)
                .sum();
    }

    /** Removes a task if, under its lock, there is still no reason to keep it. Returns that reason, and throws if work would be lost. */
    Optional<PruneReport.Reason> remove(
            String id, Patience patience, Function<TaskRecord, Optional<PruneReport.Reason>> reasonToKeep) {
        return steps.withStepsFinished(id, patience, task -> {
            Optional<PruneReport.Reason> reason = reasonToKeep.apply(task);
            if (reason.isEmpty()) {
                remove(task);
            }
            return reason;
        });
    }

    /** Each folder in which a removal that was cut short may have left something. */
    List<Path> folders() {
        return List.of(state.root(), state.worktrees(), state.isolationNotes(), state.sandboxes(), state.scratch());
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

    private Stream<Path> smallFilesOf(String id) {
        return Stream.of(
                state.log(id, "stdout"),
                state.log(id, "stderr"),
                state.events(id),
                state.shownRequest(id),
                state.launchFile(id));
    }
}
