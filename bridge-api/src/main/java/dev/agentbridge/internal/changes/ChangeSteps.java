package dev.agentbridge.internal.changes;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.task.ChangeRecord;
import dev.agentbridge.internal.task.DecisionRecord;
import dev.agentbridge.internal.task.TaskLocks;
import dev.agentbridge.internal.task.TaskOwnership;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.internal.task.TaskWarnings;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The steps of an apply or a discard that a crash could leave half done. The record names a step before it begins, so the next process can make the record, the log and the checkout agree. Apart from {@link #withStepsFinished}, callers hold the task's lock. Thread-safe. */
public final class ChangeSteps {

    private final TaskRecords records;
    private final TaskLocks locks;
    private final TaskOwnership ownership;
    private final Workspaces workspaces;
    private final ProcessLauncher launcher;
    private final TaskWarnings warnings;
    private final Clock clock;

    public ChangeSteps(
            TaskRecords records,
            TaskLocks locks,
            TaskOwnership ownership,
            Workspaces workspaces,
            ProcessLauncher launcher,
            TaskWarnings warnings,
            Clock clock) {
        this.records = records;
        this.locks = locks;
        this.ownership = ownership;
        this.workspaces = workspaces;
        this.launcher = launcher;
        this.warnings = warnings;
        this.clock = clock;
    }

    /** Takes the task's lock, finishes any step that was left, and runs work. */
    public <T> T withStepsFinished(String id, Patience patience, Function<TaskRecord, T> work) {
        return locks.holding(id, patience, task -> work.apply(finishSteps(task, patience)));
    }

    /** We hold the task's lock, so an unfinished step in the record was left by a call that died or failed. */
    TaskRecord finishSteps(TaskRecord found, Patience patience) {
        TaskRecord task = found;
        if (task.changes().isIn(ChangeRecord.Step.APPLY)) {
            launcher.stopLeftovers(task.lifecycle().launchedBy(), task.id());
            task = workspaces.open(task, patience).recoverApply()
                    ? markApplied(task.id(), "")
                    : abandonApply(
                            task.id(),
                            records.decision("apply", task.id()).refused("it was interrupted, and rolled back"));
        }
        return task.changes().isIn(ChangeRecord.Step.CLEAN_UP) ? cleanUp(task, patience) : task;
    }

    /** A dry run writes no files, so it is no step. It starts programs, though, for which this process has to be on record. */
    void beginApply(String id, Optional<String> branch, boolean dryRun) {
        records.update(id, task -> {
            task.lifecycle().superviseBy(ownership.takeLease());
            if (!dryRun) {
                task.changes().beginApply(branch);
            }
        });
    }

    TaskRecord abandonApply(String id, DecisionRecord... decisions) {
        return records.update(id, task -> task.changes().abandonApply(), decisions);
    }

    /** Marks the task, and the earlier ones whose changes it carries, in one commit with the decision. */
    TaskRecord markApplied(String id, String note) {
        return records.exclusively(() -> {
            TaskRecord task = records.get(id);
            Optional<String> branch = task.changes().branch();
            List<TaskRecord> chain = new ArrayList<>(List.of(task));
            earlierInChain(task).stream()
                    .filter(earlier -> earlier.changes().isUndecided()
                            && !earlier.changes().hasUnfinishedStep())
                    .forEach(chain::add);
            for (TaskRecord each : chain) {
                each.changes().markApplied(clock.instant(), branch);
                each.lifecycle().superviseBy(ownership.takeLease());
            }
            records.commit(
                    chain,
                    records.decision("apply", id)
                            .noting(branch.map(name -> "to branch " + name + " " + note)
                                    .orElse(note)
                                    .strip()));
            return task;
        });
    }

    void markDiscarded(String id) {
        // A write that the disk cut short is completed by the next read, and must not be logged twice.
        if (!records.get(id).changes().isDiscarded()) {
            records.update(
                    id,
                    task -> {
                        task.changes().markDiscarded(clock.instant());
                        task.lifecycle().superviseBy(ownership.takeLease());
                    },
                    records.decision("discard", id));
        }
    }

    /** Removes the worktrees of a task that has just been applied, and of the earlier ones in its chain. */
    void cleanUpChain(TaskRecord applied, Patience patience) {
        cleanUp(applied, patience);
        for (TaskRecord earlier : earlierInChain(applied)) {
            if (withStepsFinished(earlier.id(), patience, now -> now.changes().hasWorktree())) {
                warnings.add(
                        applied.id(),
                        "the worktree of the earlier task " + earlier.id() + " is kept; that task's warnings say why");
            }
        }
    }

    /** Why a worktree must stay although its changes are dealt with; empty if removing it would lose nothing. */
    Optional<String> reasonToKeepWorktree(TaskRecord task, IsolatedWorkspace copy) {
        try {
            return Optional.of(task.changes().hasWorktree() ? copy.laterEdits() : List.<String>of())
                    .filter(paths -> !paths.isEmpty())
                    .map(paths -> FrozenChanges.describeLaterEdits(task, paths));
        } catch (BridgeException e) {
            return Optional.of(FrozenChanges.describeWorktree(task) + " could not be checked for later edits ("
                    + e.getMessage() + ")");
        }
    }

    private TaskRecord cleanUp(TaskRecord task, Patience patience) {
        IsolatedWorkspace copy = workspaces.open(task, patience);
        Optional<String> keptBecause =
                task.changes().isDiscarded() ? Optional.empty() : reasonToKeepWorktree(task, copy);
        if (task.changes().isDiscarded()) {
            copy.discard();
        } else if (keptBecause.isEmpty()) {
            copy.release();
        } else {
            warnings.add(
                    task.id(), keptBecause.get() + ", so it is kept; take what you need from it, and then delete it");
            copy.forgetApply();
        }
        return records.update(task.id(), now -> now.changes().endCleanUp(keptBecause.isPresent()));
    }

    private List<TaskRecord> earlierInChain(TaskRecord task) {
        return Stream.iterate(predecessorOf(task), Optional::isPresent, earlier -> earlier.flatMap(this::predecessorOf))
                .flatMap(Optional::stream)
                .toList();
    }

    private Optional<TaskRecord> predecessorOf(TaskRecord task) {
        return task.origin().continues().flatMap(records::find);
    }
}
