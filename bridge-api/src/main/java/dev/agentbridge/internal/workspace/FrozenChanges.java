package dev.agentbridge.internal.workspace;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.record.ChangeRecord;
import dev.agentbridge.internal.record.TaskLocks;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Gets at an ended task's changes: it follows a repository that has moved, and repeats a freeze that failed. Thread-safe. */
public record FrozenChanges(
        TaskRecords records,
        Workspaces workspaces,
        TaskLocks locks,
        ProcessLauncher launcher,
        Path workingDirectory,
        Patience patience) {
    /** The opening words of a failed freeze's message. Stored records are recognised by them, so they must not change. */
    private static final String NOT_FROZEN = "the changes could not be frozen";

    private static final int MOST_PATHS_NAMED = 10;

    public static String describeFailedFreeze(TaskRecord task, String reason) {
        return NOT_FROZEN + ", and are only in " + task.changes().worktree().orElse("its worktree") + ": " + reason
                + "; the next command that needs them tries again";
    }

    /** Freezes a copy, and returns the change that puts the result on a record. A copy that was never completed has no changes, and is removed. */
    public static Consumer<TaskRecord> freeze(IsolatedWorkspace copy) {
        Optional<IsolatedWorkspace.Frozen> result = copy.freeze();
        if (result.isEmpty()) {
            copy.release();
        }
        return task -> {
            task.changes().setHasWorktree(result.isPresent());
            result.ifPresent(task.changes()::markFrozen);
        };
    }

    public static String describeWorktree(TaskRecord task) {
        return "the worktree " + task.changes().worktree().orElse("of task " + task.id());
    }

    public static String describeLaterEdits(TaskRecord task, List<String> paths) {
        return describeWorktree(task) + " holds edits that are not among the task's recorded changes ("
                + paths.stream()
                        .limit(MOST_PATHS_NAMED)
                        .map(path -> path.substring(0, Math.min(path.length(), 120)))
                        .collect(joining(", "))
                + (paths.size() > MOST_PATHS_NAMED ? " and " + (paths.size() - MOST_PATHS_NAMED) + " more" : "") + ")";
    }

    /** Checks that another task can start from this one's changes. */
    public static TaskRecord requireAvailable(TaskRecord earlier) {
        if (!earlier.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE, "task " + earlier.id() + " has not ended; wait for it first");
        }
        if (!earlier.changes().isAvailable()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "task " + earlier.id()
                            + " has no changes to start from, since it ran without a worktree or was discarded; start afresh");
        }
        return earlier;
    }

    /** Checks that a task's changes are fit to be taken unchecked by one that comes after it. */
    public static TaskRecord requirePassed(TaskRecord earlier) {
        if (requireAvailable(earlier).status() != TaskStatus.COMPLETED
                || earlier.view().hasFailedChecks()
                || !earlier.changes().openConcerns().isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "task " + earlier.id()
                            + " has not completed and passed its checks, so no task can come after it; mend it first");
        }
        return earlier;
    }

    /**
     * Does what {@link #followMove} does, and then repeats the task's freeze if that had failed.
     *
     * @throws BridgeException if the changes still cannot be frozen
     */
    public TaskRecord ensureFrozen(TaskRecord found) {
        TaskRecord task = followMove(found);
        return task.awaitsFreeze()
                ? locks.holding(task.id(), patience, now -> now.awaitsFreeze() ? freezeAgain(now) : now)
                : task;
    }

    /** Updates the task's workspace if its repository has moved to the working directory. Only the owner's calls may do that. */
    public TaskRecord followMove(TaskRecord task) {
        ChangeRecord changes = task.changes();
        boolean hasCopy = task.isFinished() && !changes.isDiscarded() && (changes.hasWorktree() || changes.isFrozen());
        if (!hasCopy || launcher.isInsideTask()) {
            return task;
        }
        return workspaces
                .open(task)
                .followMove(workingDirectory)
                .map(workspace -> records.update(task.id(), now -> now.moveTo(workspace)))
                .orElse(task);
    }

    private TaskRecord freezeAgain(TaskRecord task) {
        Consumer<TaskRecord> result;
        try {
            IsolatedWorkspace copy = workspaces.open(task);
            // An amend is logged before it thaws the copy, and may have been cut short between the two.
            if (task.changes().wasAmendedSince(task.createdAt())) {
                copy.thaw();
            }
            result = freeze(copy);
        } catch (BridgeException e) {
            throw new BridgeException(e.code(), describeFailedFreeze(task, e.getMessage()), e);
        }
        return records.update(task.id(), now -> {
            result.accept(now);
            now.withdrawWarnings(warning -> warning.startsWith(NOT_FROZEN));
            if (now.changes().isFrozen()) {
                now.warn(
                        "the changes were frozen only after the task had ended, with any edits made in its worktree meanwhile");
                completeIfOnlyTheFreezeFailed(now);
            }
        });
    }

    private static void completeIfOnlyTheFreezeFailed(TaskRecord task) {
        if (task.lifecycle()
                .failure()
                .filter(failure -> failure.cause() == Failure.Cause.SETUP
                        && failure.message().startsWith(NOT_FROZEN))
                .isPresent()) {
            task.lifecycle().completeAfterLateFreeze();
            task.markVerifyDue();
        }
    }
}
