package dev.agentbridge.internal.core;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
import java.nio.file.Files;
import java.util.List;

/** Destroys a task's changes. It is the way out of every dead end, so it works on a full disk and on damaged notes too. */
public final class Discards {
    private final Host host;
    private final Gate gate;
    private final Workspaces workspaces;
    private final TaskLocks locks;
    private final ChangeSteps steps;
    private final FrozenChanges changes;
    private final Recovery recovery;

    Discards(
            Host host,
            Gate gate,
            Workspaces workspaces,
            TaskLocks locks,
            ChangeSteps steps,
            FrozenChanges changes,
            Recovery recovery) {
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
        this.locks = locks;
        this.steps = steps;
        this.changes = changes;
        this.recovery = recovery;
    }

    public Task discard(String id) {
        return gate.decide("discard", id, List.of(), found -> {
            if (found.request.isolation() == Isolation.WORKTREE
                    && !found.status.isFinished()
                    && recovery.isAbandoned(found)) {
                withRoom(found, () -> recovery.takeOverAndEnd(found.id));
            }
            return locks.holding(found.id, host.patience(), this::discard).view();
        });
    }

    private TaskRecord discard(TaskRecord found) {
        host.patience().requireNotStopped("anything was discarded");
        if (!found.status.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE, "task " + found.id + " has not ended; cancel it first");
        }
        if (found.request.isolation() == Isolation.NONE) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "task " + found.id + " ran in place, so its changes are in the workspace; undo them there");
        }
        TaskRecord task = settledIfPossible(found);
        if (task.discardedAt != null || task.appliedAt != null) {
            gate.logRefusal(
                    host.decision("discard", task.id),
                    task.discardedAt != null ? "it was discarded already" : "it was applied already");
            return task;
        }
        withRoom(task, () -> markDiscarded(task.id));
        return steps.settle(host.records().get(task.id), host.patience());
    }

    private void markDiscarded(String id) {
        // A write that the disk cut short is completed by the next read, and must not be logged twice.
        if (host.records().get(id).discardedAt == null) {
            host.records()
                    .update(
                            id,
                            now -> {
                                now.discardedAt = host.clock().instant();
                                steps.begin(now, TaskRecord.Step.CLEAN_UP);
                            },
                            host.decision("discard", id));
        }
    }

    /** If the notes are damaged or the repository is gone, nobody will ever be able to settle the task. */
    private TaskRecord settledIfPossible(TaskRecord task) {
        try {
            return steps.settle(changes.locate(task), host.patience());
        } catch (BridgeException e) {
            boolean hopeless = e.code() == BridgeException.Code.DAMAGED_RECORD
                    || (e.code() == BridgeException.Code.ISOLATION && !Files.isDirectory(task.request.workspace()));
            if (!hopeless) {
                throw e;
            }
            return host.records().get(task.id);
        }
    }

    /** Runs a write. If the disk is full, the worktree that is to be destroyed anyway goes first, to make room. */
    private void withRoom(TaskRecord task, Runnable write) {
        try {
            write.run();
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.STORAGE
                    || !Disk.isNearlyFull(host.state().root())) {
                throw e;
            }
            Trash.removeNow(workspaces.root(task.id));
            write.run();
        }
    }
}
