package dev.agentbridge.internal.run;

import dev.agentbridge.internal.checks.Findings;
import dev.agentbridge.internal.history.ChangeFeed;
import dev.agentbridge.internal.record.Outcome;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.sandbox.SandboxRefusals;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.TaskEvent;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;

/** Takes a task from its start to its stored end: the agents, the freeze, the checks, any repairs, and the offer to the owner. Thread-safe. */
public record TaskRunner(
        ChangeFeed feed,
        Function<RunningTask, RunWorkspace> workspaces,
        PoolRunner pool,
        TaskFinalizer finalizer,
        Clock clock) {

    /** Returns once the task has ended, or is back in the queue to wait for quota. Throws if that cannot be stored. */
    public void run(RunningTask task) {
        try (Subscription notices = feed.on(task.id(), task.wakeup()::signal)) {
            RunWorkspace workspace = workspaces.apply(task);
            Outcome outcome;
            try {
                outcome = checkAndRepair(task, workspace, firstRound(task, workspace));
            } catch (RuntimeException e) {
                outcome = workspace.freeze(task.outcomeOf(e));
            }
            if (!outcome.failedOn(Failure.Cause.QUOTA) || !awaitQuota(task)) {
                finalizer.finish(task, outcome);
            }
        }
    }

    private Outcome firstRound(RunningTask task, RunWorkspace workspace) {
        // A task that has waited for quota has its worktree already, and may be in the middle of a repair.
        workspace.reopen();
        if (task.record().work().repair().isPresent()) {
            return pool.repeatRound(task, workspace);
        }
        return task.record().rerun().skipsAgent() ? pool.skipAgent(task, workspace) : pool.run(task, workspace);
    }

    /** Puts the task back into the queue until the earliest reset, if its request allows that long a wait. */
    private boolean awaitQuota(RunningTask task) {
        Duration allowed = task.record().request().waitForQuota().orElse(null);
        if (allowed == null) {
            return false;
        }
        Instant until = task.quotaWaits()
                .next(clock.instant(), pool.earliestReset(task.record()), allowed)
                .orElse(null);
        if (until == null) {
            task.warn("the quota does not come back within the " + Durations.format(allowed)
                    + " that this task may wait for it");
            return false;
        }
        task.save(stored -> stored.lifecycle().awaitQuota(until));
        task.events().publish(new TaskEvent.QuotaWait(until));
        return true;
    }

    private Outcome checkAndRepair(RunningTask task, RunWorkspace workspace, Outcome firstRound) {
        Outcome outcome = check(task, workspace, firstRound);
        while (hasFinishedItsTurn(outcome)
                && task.record().work().repairsSoFar()
                        < task.record().request().repair().orElse(0)) {
            Findings findings = Findings.of(task.record().changes(), outcome);
            if (findings.all().isEmpty()) {
                break;
            }
            if (verifyAwaitsOwner(task.record())) {
                task.warn("no repair was tried, since the verify command was refused a host that only you can allow");
                break;
            }
            outcome = check(task, workspace, pool.repair(task, workspace, findings));
        }
        return outcome;
    }

    /** Freezes what a round has changed and, if the agent got to its end, runs the verify command. */
    private static Outcome check(RunningTask task, RunWorkspace workspace, Outcome round) {
        Outcome outcome = workspace.freeze(round);
        if (!hasFinishedItsTurn(outcome) || task.record().changes().isOpen()) {
            return outcome;
        }
        return workspace.verify() ? outcome : Outcome.CANCELED;
    }

    /** A host that the owner has refused already is the agent's to do without, and a suspected refusal may be an ordinary failure. */
    private static boolean verifyAwaitsOwner(TaskRecord task) {
        return task.changes().verification().filter(result -> !result.passed()).isPresent()
                && task.work().refusals().stream()
                        .anyMatch(refusal -> SandboxRefusals.cameInVerify(refusal)
                                && refusal.reason() == Refusal.Reason.NEEDS_APPROVAL);
    }

    private static boolean hasFinishedItsTurn(Outcome outcome) {
        return outcome.isCompleted() || outcome.failedOn(Failure.Cause.INVALID_ANSWER);
    }
}
