package dev.agentbridge.internal.changes;

import dev.agentbridge.internal.checks.LateVerifier;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.permission.DecisionGuard;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.Task;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Files;
import java.time.Clock;
import java.util.List;

/** Takes the owner's edits in a finished task's worktree into its changes. Thread-safe. */
public record ChangeAmender(
        TaskRecords records,
        DecisionGuard guard,
        Workspaces workspaces,
        ChangeSteps steps,
        FrozenChanges frozen,
        LateVerifier verifier,
        Clock clock,
        Patience patience) {

    public Task amend(String id) {
        return guard.decide(
                Decision.Action.AMEND,
                id,
                List.of(),
                found -> steps.withStepsFinished(frozen.ensureFrozen(found).id(), patience, this::amend)
                        .view());
    }

    private TaskRecord amend(TaskRecord task) {
        requireAmendable(task);
        verifier.requireAllowed(task);
        IsolatedWorkspace copy = workspaces.open(task);
        // This also shows that the worktree can be read, while the old changes still stand.
        int edits = copy.laterEdits().size();
        steps.supervise(task.id());
        // The old results go first, so that no crash can leave them standing for the new changes.
        records.update(
                task.id(),
                now -> {
                    now.changes().thaw();
                    now.changes().markAmended(clock.instant());
                    now.markVerifyDue();
                },
                records.decision(Decision.Action.AMEND, task.id())
                        .noting(edits + (edits == 1 ? " path was edited" : " paths were edited")));
        copy.thaw();
        return verifier.runIfDue(records.update(task.id(), FrozenChanges.freeze(copy)));
    }

    private static void requireAmendable(TaskRecord task) {
        if (!task.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE, "task " + task.id() + " has not ended; wait for it first");
        }
        if (!task.changes().isUndecided()) {
            throw new BridgeException(
                    BridgeException.Code.ALREADY_DECIDED,
                    "task " + task.id() + " was " + (task.changes().isApplied() ? "applied" : "discarded")
                            + " already, so it cannot be amended");
        }
        if (task.view().worktree().filter(Files::isDirectory).isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "task " + task.id() + " has no worktree to take edits from; "
                            + (task.runsInPlace() ? "it ran in place" : "a follow-up task would have one"),
                    Remedy.FOLLOW_UP);
        }
    }
}
