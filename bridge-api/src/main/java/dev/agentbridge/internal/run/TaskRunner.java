package dev.agentbridge.internal.run;

import dev.agentbridge.internal.task.ChangeFeed;
import dev.agentbridge.internal.task.Outcome;
import dev.agentbridge.model.Subscription;
import java.util.function.Function;

/** Takes a task from its start to its stored end: the agents, the freeze, the verify command and the offer to the owner. Thread-safe. */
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
                outcome = workspace.freeze(
                        task.record().rerun().skipsAgent()
                                ? pool.skipAgent(task, workspace)
                                : pool.run(task, workspace));
                outcome = outcome.isCompleted() ? workspace.verify() : outcome;
            } catch (RuntimeException e) {
                outcome = workspace.freeze(task.outcomeOf(e));
            }
            finalizer.finish(task, outcome);
        }
    }
}
