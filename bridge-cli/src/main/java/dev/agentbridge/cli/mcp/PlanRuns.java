package dev.agentbridge.cli.mcp;

import dev.agentbridge.Plans;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs each plan on a thread of its own, since a run takes longer than a client waits for one call. Thread-safe. */
final class PlanRuns {
    /** Where a plan stands, and whether its run is over. */
    record Progress(PlanStatus status, boolean finished) {}

    private final Plans plans;
    /** The runs whose end no call has reported yet, by their plan's name and steps. */
    private final Map<List<?>, Future<PlanStatus>> runs = new ConcurrentHashMap<>();

    PlanRuns(Plans plans) {
        this.plans = plans;
    }

    /** Starts a run unless one is under way, and waits for its end at most this long. */
    Progress advance(Plan plan, Duration wait) throws InterruptedException {
        List<?> identity = List.of(plan.name(), plan.steps());
        Future<PlanStatus> run = runs.computeIfAbsent(identity, unknown -> start(plan));
        try {
            PlanStatus status = run.get(wait.toMillis(), TimeUnit.MILLISECONDS);
            runs.remove(identity, run);
            return new Progress(status, true);
        } catch (TimeoutException stillRunning) {
            return new Progress(plans.status(plan), false);
        } catch (ExecutionException e) {
            runs.remove(identity, run);
            throw e.getCause() instanceof BridgeException known ? known : new IllegalStateException(e);
        }
    }

    private Future<PlanStatus> start(Plan plan) {
        FutureTask<PlanStatus> run = new FutureTask<>(() -> plans.run(plan));
        new Thread(run, "agent-bridge-plan-" + plan.name()).start();
        return run;
    }
}
