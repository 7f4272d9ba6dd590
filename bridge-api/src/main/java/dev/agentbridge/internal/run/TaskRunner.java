package dev.agentbridge.internal.run;

import dev.agentbridge.internal.task.ChangeFeed;
import dev.agentbridge.internal.task.Outcome;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Subscription;
import java.util.function.Function;

/** Takes a task from its start to its stored end: the agents, the freeze, the checks, any repairs, and the offer to the owner. Thread-safe. */
public final class TaskRunner {

    private final ChangeFeed feed;
    private final Function<RunningTask, RunWorkspace> workspaces;
    private final PoolRunner pool;
    private final TaskFinalizer finalizer;

    public TaskRunner(
            ChangeFeed feed, Function<RunningTask, RunWorkspace> workspaces, PoolRunner pool, TaskFinalizer finalizer) {
        this.feed = feed;
        this.workspaces = workspaces;
        this.pool = pool;
        this.finalizer = finalizer;
    }

    /** Returns once the end is stored, and throws if it cannot be. */
    public void run(RunningTask task) {
        try (Subscription notices = feed.on(task.id(), task.wakeup()::signal)) {
            RunWorkspace workspace = workspaces.apply(task);
            Outcome outcome;
            try {
                outcome = checkAndRepair(
                        task,
                        workspace,
                        task.record().rerun().skipsAgent()
                                ? pool.skipAgent(task, workspace)
                                : pool.run(task, workspace));
            } catch (RuntimeException e) {
                outcome = workspace.freeze(task.outcomeOf(e));
            }
            finalizer.finish(task, outcome);
        }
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

    private static boolean hasFinishedItsTurn(Outcome outcome) {
        return outcome.isCompleted() || outcome.failedOn(Failure.Cause.INVALID_ANSWER);
    }
}
