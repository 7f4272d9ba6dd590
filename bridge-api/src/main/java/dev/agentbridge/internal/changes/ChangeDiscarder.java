package dev.agentbridge.internal.changes;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.permission.DecisionGuard;
import dev.agentbridge.internal.record.TaskLocks;
import dev.agentbridge.internal.record.TaskOwnership;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.run.InterruptedTasks;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
import java.nio.file.Files;
import java.util.List;

/** Destroys a task's changes. It is the way out of every dead end, so it works on a full disk and on damaged notes too. Thread-safe. */
public record ChangeDiscarder(
        TaskRecords records,
        StateDirectory state,
        DecisionGuard guard,
        TaskLocks locks,
        TaskOwnership ownership,
        InterruptedTasks interrupted,
        ChangeSteps steps,
        FrozenChanges frozen,
        Patience patience) {

    public Task discard(String id) {
        return guard.decide(Decision.Action.DISCARD, id, List.of(), found -> {
            if (found.request().isolation() == Isolation.WORKTREE
                    && !found.isFinished()
                    && ownership.isAbandoned(found)) {
                withRoom(found, () -> interrupted.takeOverAndEnd(found.id()));
            }
            return locks.holding(found.id(), patience, this::discard).view();
        });
    }

    private TaskRecord discard(TaskRecord found) {
        patience.requireNotStopped("anything was discarded");
        if (!found.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE, "task " + found.id() + " has not ended; cancel it first");
        }
        if (found.runsInPlace()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "task " + found.id() + " ran in place, so its changes are in the workspace; undo them there");
        }
        TaskRecord task = withStepsFinishedIfPossible(found);
        if (!task.changes().isUndecided()) {
            guard.logRefusal(
                    records.decision(Decision.Action.DISCARD, task.id()),
                    task.changes().isDiscarded() ? "it was discarded already" : "it was applied already");
            return task;
        }
        withRoom(task, () -> steps.markDiscarded(task.id()));
        return steps.finishSteps(records.get(task.id()), patience);
    }

    /** If the notes are damaged or the repository is gone, an unfinished step can never be finished, and must not block the discard. */
    private TaskRecord withStepsFinishedIfPossible(TaskRecord task) {
        try {
            return steps.finishSteps(frozen.followMove(task), patience);
        } catch (BridgeException e) {
            boolean hopeless = e.code() == BridgeException.Code.DAMAGED_RECORD
                    || (e.code() == BridgeException.Code.ISOLATION
                            && !Files.isDirectory(task.request().workspace()));
            if (!hopeless) {
                throw e;
            }
            return records.get(task.id());
        }
    }

    /** Runs a write. If the disk is full, the worktree that is to be destroyed anyway goes first, to make room. */
    private void withRoom(TaskRecord task, Runnable write) {
        try {
            write.run();
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.STORAGE || !Disk.isNearlyFull(state.root())) {
                throw e;
            }
            Trash.removeNow(state.worktrees().resolve(task.id()));
            write.run();
        }
    }
}
