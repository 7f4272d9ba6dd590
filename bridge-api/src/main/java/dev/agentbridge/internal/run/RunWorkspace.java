package dev.agentbridge.internal.run;

import dev.agentbridge.internal.sandbox.TaskCaller;
import dev.agentbridge.internal.task.AttemptRecord;
import dev.agentbridge.internal.task.ChangeRecord;
import dev.agentbridge.internal.task.Outcome;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.internal.task.VerificationRecord;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.OwnerCommands;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Where one running task works: the workspace itself, or an isolated copy that is made, frozen and verified here. Not thread-safe. */
public final class RunWorkspace {

    private final RunningTask task;
    private final TaskRecords records;
    private final Workspaces workspaces;
    private final OwnerCommands commands;
    private @Nullable IsolatedWorkspace copy;

    public RunWorkspace(RunningTask task, TaskRecords records, Workspaces workspaces, OwnerCommands commands) {
        this.task = task;
        this.records = records;
        this.workspaces = workspaces;
        this.commands = commands;
    }

    /** Returns the directory for the next agent. What an earlier member of the pool changed in a copy is kept aside. */
    Path prepare() {
        TaskRecord record = task.record();
        if (record.runsInPlace()) {
            return record.request().workspace();
        }
        if (copy != null) {
            setAside(copy);
        }
        IsolatedWorkspace fresh = workspaces.openDuringRun(task.asCaller());
        copy = fresh;
        task.change(stored -> stored.changes().setHasWorktree(true));
        task.save();
        return record.origin()
                .continues()
                .map(earlier -> createFrom(earlier, fresh))
                .orElseGet(() -> fresh.create(record.request().includeUncommitted()));
    }

    /** Opens the copy that a dead process left, and clears up after a verify command that was running there. */
    void reopen() {
        ChangeRecord changes = task.record().changes();
        if (!changes.hasWorktree()) {
            return;
        }
        copy = workspaces.openDuringRun(task.asCaller());
        try {
            if (changes.isFrozen()) {
                copy.recoverApply();
            }
        } catch (BridgeException e) {
            task.warn("what the verify command left could not be cleared up: " + e.getMessage());
        }
    }

    /** Freezes the copy, if there is one. Returns the task's outcome, which cannot stay completed if the freeze fails. */
    Outcome freeze(Outcome outcome) {
        if (copy == null || task.record().changes().isFrozen()) {
            return outcome;
        }
        try {
            task.change(FrozenChanges.freeze(copy));
            return outcome;
        } catch (RuntimeException e) {
            String message = FrozenChanges.describeFailedFreeze(
                    task.record(), e instanceof BridgeException known ? known.getMessage() : e.toString());
            task.warn(message);
            if (!outcome.isCompleted()) {
                return outcome;
            }
            return task.isCanceled()
                    ? Outcome.CANCELED
                    : Outcome.failed(Failure.Cause.SETUP, task.sanitizer().message(message));
        }
    }

    /** Runs the verify command, if there is one, after the agent has completed. The task stays completed when the command fails, unless a cancel cut it short. */
    Outcome verify() {
        String command = task.record().trustedVerify().orElse(null);
        if (command == null) {
            return Outcome.COMPLETED;
        }
        task.save();
        task.crossings().beginVerify();
        Predicate<Path> check = directory -> record(commands.run(task.asCaller(), command, directory));
        boolean passed;
        try {
            passed = copy == null ? check.test(task.record().request().workspace()) : copy.verify(check);
        } catch (BridgeException notPrepared) {
            passed = record(VerificationRecord.notRun(
                    task.record().maskedRequest().verify().orElse(""),
                    task.sanitizer().message(notPrepared.getMessage())));
        }
        return !passed && task.isCanceled() ? Outcome.CANCELED : Outcome.COMPLETED;
    }

    private boolean record(VerificationRecord result) {
        task.change(stored -> stored.changes().markVerified(result));
        return result.passed();
    }

    private void setAside(IsolatedWorkspace used) {
        Optional<String> commit =
                used.freeze().filter(frozen -> !frozen.changes().isEmpty()).map(IsolatedWorkspace.Frozen::id);
        List<AttemptRecord> attempts = task.record().work().attempts();
        // Members that were skipped took no time, and changed nothing.
        int ranLast = IntStream.range(0, attempts.size())
                .filter(number -> !attempts.get(number).duration().isZero())
                .max()
                .orElse(0);
        task.change(stored -> stored.work().keepChangesOf(ranLast, commit));
        used.reset();
    }

    private Path createFrom(String earlierId, IsolatedWorkspace fresh) {
        TaskRecord earlier = FrozenChanges.requireAvailable(records.get(earlierId));
        IsolatedWorkspace source =
                workspaces.openDuringRun(new TaskCaller(earlier, task::warn, task.patience(), task.crossings()));
        warnOfLaterEdits(earlier, source);
        return fresh.createFrom(
                source,
                earlier.changes().isApplied() && earlier.changes().branch().isEmpty());
    }

    private void warnOfLaterEdits(TaskRecord earlier, IsolatedWorkspace source) {
        try {
            List<String> paths = earlier.changes().hasWorktree() ? source.laterEdits() : List.of();
            if (!paths.isEmpty()) {
                task.warn(
                        FrozenChanges.describeLaterEdits(earlier, paths) + ", and this task does not start from them");
            }
        } catch (BridgeException e) {
            task.warn("the earlier task's worktree could not be checked for later edits: " + e.getMessage());
        }
    }
}
