package dev.agentbridge.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.permission.DecisionGuard;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.schedule.CallTracker;
import dev.agentbridge.internal.schedule.TaskTicket;
import dev.agentbridge.internal.submission.RequestKeys;
import dev.agentbridge.internal.submission.Submitter;
import dev.agentbridge.internal.support.Closing;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;

/** Submits each step of a plan once the steps before it are done. The keys make that find whatever was done before. Thread-safe. */
public record PlanRunner(
        CallTracker calls,
        TaskRecords records,
        ConfigSource config,
        DecisionGuard guard,
        RequestKeys keys,
        StoredPlans stored,
        Submitter submitter,
        Closing closing) {
    /** Starts nothing. */
    public PlanStatus status(Plan plan) {
        return calls.call(() -> {
            PlanRules.require(plan, config.current());
            PlanProgress progress = new PlanProgress(plan);
            for (Optional<Plan.Step> ready = progress.nextReady(); ready.isPresent(); ready = progress.nextReady()) {
                String id = ready.get().id();
                progress.note(keys.latest(progress.requestOf(ready.get()))
                        .map(task -> StepStatus.beforeRun(id, task))
                        .orElse(StepStatus.without(id, PlanStatus.State.PENDING)));
            }
            return progress.status();
        });
    }

    /** Returns when no step runs and none can start. */
    public PlanStatus run(Plan plan, BiConsumer<String, TaskEvent> listener) throws InterruptedException {
        calls.run(() -> {
            guard.admitOwner(Decision.Action.DELEGATE);
            PlanRules.require(plan, config.current());
            stored.store(plan);
        });
        PlanProgress progress = new PlanProgress(plan);
        Map<String, TaskTicket> running = new HashMap<>();
        BlockingQueue<String> ended = new LinkedBlockingQueue<>();
        try {
            while (true) {
                Plan.Step step =
                        closing.hasBegun() ? null : progress.nextReady().orElse(null);
                if (step != null) {
                    start(step, progress, listener).ifPresent(ticket -> {
                        running.put(step.id(), ticket);
                        CompletableFuture<Task> unused =
                                ticket.result().whenComplete((task, failure) -> ended.add(step.id()));
                    });
                } else if (running.isEmpty()) {
                    return progress.status();
                } else {
                    String id = ended.take();
                    progress.note(endOf(id, requireNonNull(running.remove(id))));
                }
            }
        } finally {
            running.values().forEach(TaskTicket::abandon);
        }
    }

    /** Notes the step's state, and returns its ticket if there is a task to wait for. */
    private Optional<TaskTicket> start(Plan.Step step, PlanProgress progress, BiConsumer<String, TaskEvent> listener) {
        try {
            return calls.call(() -> {
                TaskRequest request = progress.requestOf(step);
                // A finished step is taken as it is, so that its events are not told again.
                Optional<TaskRecord> settled =
                        keys.latest(request).filter(task -> task.isFinished() && !StepStatus.needsNewRun(task));
                progress.note(settled.map(task -> StepStatus.of(step.id(), task))
                        .orElse(StepStatus.without(step.id(), PlanStatus.State.RUNNING)));
                return settled.isPresent()
                        ? Optional.<TaskTicket>empty()
                        : Optional.of(submitter.submit(
                                request,
                                StepStatus::needsNewRun,
                                PlanProgress.isJoin(step),
                                event -> listener.accept(step.id(), event)));
            });
        } catch (BridgeException e) {
            progress.note(StepStatus.failed(step.id(), e));
        } catch (IllegalStateException e) {
            if (!closing.hasBegun()) {
                throw e;
            }
        }
        return Optional.empty();
    }

    private StepStatus endOf(String id, TaskTicket ticket) {
        try {
            return StepStatus.of(id, records.get(ticket.result().join().id()));
        } catch (CompletionException e) {
            if (e.getCause() instanceof BridgeException known) {
                return StepStatus.failed(id, known);
            }
            throw e;
        }
    }
}
