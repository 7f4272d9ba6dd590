package dev.agentbridge.internal.core;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.util.List;
import java.util.Optional;

/** Gets at an ended task's changes: it follows a repository that has moved, and repeats a freeze that failed. */
final class FrozenChanges {
    /** Starts the failure of a task whose agent finished. Stored records are recognised by it, so it must not change. */
    private static final String NOT_FROZEN = "the changes could not be frozen";

    private static final int MOST_PATHS_NAMED = 10;

    private final Host host;
    private final Workspaces workspaces;
    private final TaskLocks locks;

    FrozenChanges(Host host, Workspaces workspaces, TaskLocks locks) {
        this.host = host;
        this.workspaces = workspaces;
        this.locks = locks;
    }

    static String notFrozen(TaskRecord task, String reason) {
        return NOT_FROZEN + ", and are only in " + task.worktree + ": " + reason
                + "; the next command that needs them tries again";
    }

    /** Puts the result of a freeze on the record. A copy that was never completed has no changes, and is removed. */
    static void record(TaskRecord task, Optional<IsolatedWorkspace.Frozen> result) {
        task.hasWorktree = result.isPresent();
        result.ifPresent(frozen -> {
            task.frozen = frozen.id();
            task.changes = frozen.changes();
            task.outOfScope = frozen.outOfScope();
        });
    }

    static Optional<IsolatedWorkspace.Frozen> freeze(IsolatedWorkspace copy) {
        Optional<IsolatedWorkspace.Frozen> result = copy.freeze();
        if (result.isEmpty()) {
            copy.release();
        }
        return result;
    }

    static String describeLaterEdits(TaskRecord task, List<String> paths) {
        return "the worktree " + task.worktree + " holds edits that are not among the frozen changes ("
                + paths.stream()
                        .limit(MOST_PATHS_NAMED)
                        .map(path -> path.substring(0, Math.min(path.length(), 120)))
                        .collect(joining(", "))
                + (paths.size() > MOST_PATHS_NAMED ? " and " + (paths.size() - MOST_PATHS_NAMED) + " more" : "") + ")";
    }

    /**
     * The task with its changes within reach, if it has any.
     *
     * @throws BridgeException if they still cannot be frozen
     */
    TaskRecord reach(TaskRecord found) {
        TaskRecord task = locate(found);
        return task.awaitsFreeze()
                ? locks.holding(task.id, host.patience(), now -> now.awaitsFreeze() ? freezeAgain(now) : now)
                : task;
    }

    /** The task with the place where its repository is now. Only the owner's calls may move a task. */
    TaskRecord locate(TaskRecord task) {
        boolean hasCopy =
                task.status.isFinished() && task.discardedAt == null && (task.hasWorktree || task.frozen != null);
        if (!hasCopy || host.supervisor().isInsideTask()) {
            return task;
        }
        return workspaces
                .open(task)
                .followMove(host.workingDirectory())
                .map(workspace -> host.records().update(task.id, now -> now.moveTo(workspace)))
                .orElse(task);
    }

    private TaskRecord freezeAgain(TaskRecord task) {
        Optional<IsolatedWorkspace.Frozen> result;
        try {
            result = freeze(workspaces.open(task));
        } catch (BridgeException e) {
            throw new BridgeException(e.code(), notFrozen(task, e.getMessage()), e);
        }
        return host.records().update(task.id, now -> {
            record(now, result);
            now.warnings = now.warnings.stream()
                    .filter(warning -> !warning.startsWith(NOT_FROZEN))
                    .toList();
            if (result.isPresent()) {
                now.warn(
                        "the changes were frozen only after the task had ended, with any edits made in its worktree meanwhile");
                completeIfOnlyTheFreezeFailed(now);
            }
        });
    }

    private static void completeIfOnlyTheFreezeFailed(TaskRecord task) {
        if (task.failure != null
                && task.failure.cause() == Failure.Cause.SETUP
                && task.failure.message().startsWith(NOT_FROZEN)) {
            task.end(TaskStatus.COMPLETED, null);
            if (task.trustedVerify().isPresent()) {
                task.verification =
                        TaskRecord.Checked.due(task.maskedRequest.verify().orElse(""));
            }
        }
    }
}
