package dev.agentbridge.internal.changes;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.record.ChangeRecord;
import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.TaskLocks;
import dev.agentbridge.internal.record.TaskOwnership;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.record.TaskWarnings;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The steps of an apply or a discard that a crash could leave half done. The record names a step before it begins, so the next process can make the record, the log and the checkout agree. Apart from {@link #withStepsFinished}, callers hold the task's lock. Thread-safe. */
public record ChangeSteps(
        TaskRecords records,
        TaskLocks locks,
        TaskOwnership ownership,
        Workspaces workspaces,
        ProcessLauncher launcher,
        TaskWarnings warnings,
        Clock clock) {

    /** Takes the task's lock, finishes any step that was left, and runs work. */
    public <T> T withStepsFinished(String id, Patience patience, Function<TaskRecord, T> work) {
        return locks.holding(id, patience, task -> work.apply(finishSteps(task, patience)));
    }

    /** We hold the task's lock, so an unfinished step in the record was left by a call that died or failed. */
    TaskRecord finishSteps(TaskRecord found, Patience patience) {
        TaskRecord task = found;
        if (task.changes().isIn(ChangeRecord.Step.APPLY)) {
            launcher.stopLeftovers(task.lifecycle().launchedBy(), task.id());
            IsolatedWorkspace copy = workspaces.open(task, patience);
            task = copy.recoverApply()
                    ? markApplied(task.id(), copy, "")
                    : abandonApply(
                            task.id(),
                            records.decision(Decision.Action.APPLY, task.id())
                                    .refused("it was interrupted, and rolled back"));
        }
        return task.changes().isIn(ChangeRecord.Step.CLEAN_UP) ? cleanUp(task, patience) : task;
    }

    /** Puts this process on record as the one that starts the task's programs from now on. */
    void supervise(String id) {
        records.update(id, task -> task.lifecycle().superviseBy(ownership.takeLease()));
    }

    void beginApply(TaskRecord found, IsolatedWorkspace copy, Optional<String> branch, List<String> part) {
        if (!found.view().appliedPaths().isEmpty()) {
            // The proof that an earlier part was applied must not pass for the proof of this one.
            copy.forgetApply();
        }
        records.update(found.id(), task -> {
            task.lifecycle().superviseBy(ownership.takeLease());
            task.changes().beginApply(branch, part);
        });
    }

    TaskRecord abandonApply(String id, DecisionRecord... decisions) {
        return records.update(id, task -> task.changes().abandonApply(), decisions);
    }

    /** Records the apply under way as done, in one commit with the decision. */
    TaskRecord markApplied(String id, IsolatedWorkspace copy, String note) {
        ChangeRecord changes = records.get(id).changes();
        List<String> part = changes.partUnderWay();
        DecisionRecord decision = records.decision(Decision.Action.APPLY, id)
                .noting(Stream.of(
                                part.isEmpty()
                                        ? ""
                                        : part.size() + " of " + changes.files().size() + " files",
                                changes.branch()
                                        .map(name -> "to branch " + name)
                                        .orElse(""),
                                note)
                        .filter(words -> !words.isEmpty())
                        .collect(joining(" ")));
        if (part.isEmpty()) {
            return markChainApplied(id, decision);
        }
        IsolatedWorkspace.Frozen rest = copy.settlePart(part);
        TaskRecord settled = records.update(id, task -> task.changes().markPartApplied(rest), decision);
        // They stay open even if the rest is discarded, and must not pass for fresh work then.
        records.sourcesOf(settled).stream()
                .filter(earlier -> earlier.changes().isUndecided())
                .forEach(earlier -> warnings.add(
                        earlier.id(), "a part of task " + id + ", which builds on this one, has been applied"));
        return settled;
    }

    /** The tasks whose changes this one brings, from the earliest to itself. */
    List<TaskRecord> chainOf(TaskRecord task) {
        List<TaskRecord> chain = new ArrayList<>(List.of(task));
        Set<String> wanted = new HashSet<>(task.sources());
        for (TaskRecord earlier : records.sourcesOf(task)) {
            if (wanted.contains(earlier.id()) && !earlier.changes().isInCheckout()) {
                chain.add(0, earlier);
                wanted.addAll(earlier.sources());
            }
        }
        chain.sort(Comparator.comparing(TaskRecord::createdAt));
        return chain;
    }

    private TaskRecord markChainApplied(String id, DecisionRecord decision) {
        return records.exclusively(() -> {
            TaskRecord task = records.get(id);
            Optional<String> branch = task.changes().branch();
            List<TaskRecord> chain = new ArrayList<>(List.of(task));
            Map<String, Instant> firstUsed = new HashMap<>();
            List<TaskRecord> sources = records.sourcesOf(task);
            Stream.concat(Stream.of(task), sources.stream())
                    .forEach(follower -> follower.sources()
                            .forEach(source -> firstUsed.merge(
                                    source, follower.createdAt(), (one, other) -> one.isBefore(other) ? one : other)));
            for (TaskRecord earlier : sources) {
                if (earlier.changes().isUndecided()
                        && earlier.changes().wasAmendedSince(firstUsed.getOrDefault(earlier.id(), task.createdAt()))) {
                    task.warn("the earlier task " + earlier.id()
                            + " was amended after its follow-up began, so it stays unapplied with those edits");
                } else if (earlier.changes().isUndecided() && !earlier.changes().hasUnfinishedStep()) {
                    chain.add(earlier);
                }
            }
            for (TaskRecord each : chain) {
                each.changes().markApplied(clock.instant(), branch);
                each.lifecycle().superviseBy(ownership.takeLease());
            }
            records.commit(chain, decision);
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
                    records.decision(Decision.Action.DISCARD, id));
        }
    }

    /** Removes the worktrees of a task that has just been applied, and of the earlier ones in its chain. */
    void cleanUpChain(TaskRecord applied, Patience patience) {
        cleanUp(applied, patience);
        for (TaskRecord earlier : records.sourcesOf(applied)) {
            if (withStepsFinished(
                    earlier.id(),
                    patience,
                    now -> now.changes().isApplied() && now.changes().hasWorktree())) {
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
}
