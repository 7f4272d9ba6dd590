package dev.agentbridge.internal.core;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The steps of an apply or a discard that a crash could leave half done. The record names a step before it begins, so the
 * next process can make the record, the log and the checkout agree. Callers hold the task's lock.
 */
final class ChangeSteps {
    private final Host host;
    private final Workspaces workspaces;
    private final TaskLocks locks;

    ChangeSteps(Host host, Workspaces workspaces, TaskLocks locks) {
        this.host = host;
        this.workspaces = workspaces;
        this.locks = locks;
    }

    /** Takes the task's lock, finishes any step that was left, and runs work. */
    <T> T withSettled(String id, Patience patience, Function<TaskRecord, T> work) {
        return locks.holding(id, patience, task -> work.apply(settle(task, patience)));
    }

    /** We hold the task's lock, so a step that the record still names was left by a call that died or failed. */
    TaskRecord settle(TaskRecord found, Patience patience) {
        TaskRecord task = found;
        if (task.unsettled == TaskRecord.Step.APPLY) {
            host.supervisor().stopLeftovers(task.launchedBy, task.id);
            task = workspaces.open(task, patience).recoverApply()
                    ? markApplied(task.id, "")
                    : host.records()
                            .update(
                                    task.id,
                                    now -> now.unsettled = null,
                                    host.decision("apply", task.id).refused("it was interrupted, and rolled back"));
        }
        return task.unsettled == TaskRecord.Step.CLEAN_UP ? cleanUp(task, patience) : task;
    }

    void begin(TaskRecord task, TaskRecord.@Nullable Step step) {
        task.unsettled = step;
        task.supervisor = host.lease().take();
        task.launchedBy = task.supervisor;
    }

    /** Marks the task, and the earlier ones whose changes it carries, in one commit with the decision. */
    TaskRecord markApplied(String id, String note) {
        return host.records().exclusively(() -> {
            TaskRecord task = host.records().get(id);
            List<TaskRecord> chain = new ArrayList<>(List.of(task));
            earlierInChain(task).stream()
                    .filter(earlier ->
                            earlier.appliedAt == null && earlier.discardedAt == null && earlier.unsettled == null)
                    .forEach(chain::add);
            for (TaskRecord each : chain) {
                each.appliedAt = host.clock().instant();
                each.branch = task.branch;
                begin(each, TaskRecord.Step.CLEAN_UP);
            }
            host.records()
                    .commit(
                            chain,
                            host.decision("apply", task.id)
                                    .noting((task.branch == null ? note : "to branch " + task.branch + " " + note)
                                            .strip()));
            return task;
        });
    }

    /** Removes the worktrees of a task that has just been applied, and of the earlier ones in its chain. */
    void cleanUpChain(TaskRecord applied) {
        cleanUp(applied, host.patience());
        for (TaskRecord earlier : earlierInChain(applied)) {
            if (withSettled(earlier.id, host.patience(), now -> now.hasWorktree)) {
                workspaces.warn(
                        applied.id,
                        "the worktree of the earlier task " + earlier.id + " is kept; that task's warnings say why");
            }
        }
    }

    /** Why a worktree must stay although its changes are dealt with; empty if removing it would lose nothing. */
    Optional<String> reasonToKeepWorktree(TaskRecord task, IsolatedWorkspace copy) {
        try {
            return Optional.of(task.hasWorktree ? copy.laterEdits() : List.<String>of())
                    .filter(paths -> !paths.isEmpty())
                    .map(paths -> FrozenChanges.describeLaterEdits(task, paths));
        } catch (BridgeException e) {
            return Optional.of(
                    "the worktree " + task.worktree + " could not be checked for later edits (" + e.getMessage() + ")");
        }
    }

    private TaskRecord cleanUp(TaskRecord task, Patience patience) {
        IsolatedWorkspace copy = workspaces.open(task, patience);
        Optional<String> keptBecause = task.discardedAt == null ? reasonToKeepWorktree(task, copy) : Optional.empty();
        if (task.discardedAt != null) {
            copy.discard();
        } else if (keptBecause.isEmpty()) {
            copy.release();
        } else {
            workspaces.warn(
                    task.id, keptBecause.get() + ", so it is kept; take what you need from it, and then delete it");
            copy.forgetApply();
        }
        return host.records().update(task.id, now -> {
            now.hasWorktree = keptBecause.isPresent();
            now.unsettled = null;
        });
    }

    private List<TaskRecord> earlierInChain(TaskRecord task) {
        List<TaskRecord> chain = new ArrayList<>();
        for (String id = task.continues; id != null; ) {
            Optional<TaskRecord> earlier = host.records().find(id);
            earlier.ifPresent(chain::add);
            id = earlier.map(found -> found.continues).orElse(null);
        }
        return chain;
    }
}
