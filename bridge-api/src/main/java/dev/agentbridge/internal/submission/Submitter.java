package dev.agentbridge.internal.submission;

import dev.agentbridge.internal.permission.DecisionGuard;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.schedule.Scheduler;
import dev.agentbridge.internal.schedule.TaskStarter;
import dev.agentbridge.internal.schedule.TaskTicket;
import dev.agentbridge.internal.schedule.TaskWaiter;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns a request into a task that is on its way: a new one, or the one that its key leads to. Thread-safe. */
public record Submitter(
        TaskRecords records,
        RequestIntake intake,
        RequestKeys keys,
        DecisionGuard guard,
        Scheduler scheduler,
        TaskStarter starter,
        TaskWaiter waiter) {
    /** Whether a task ended through no fault of its own or its request's, so that its key leads to a new one. */
    public static boolean wasCutShort(TaskRecord task) {
        return task.status() == TaskStatus.CANCELED
                || task.lifecycle()
                        .failure()
                        .filter(failure ->
                                failure.cause() == Failure.Cause.INTERRUPTED || failure.cause() == Failure.Cause.QUOTA)
                        .isPresent();
    }

    public TaskTicket submit(TaskRequest request, @Nullable Consumer<TaskEvent> listener) {
        return submit(request, Submitter::wasCutShort, false, listener);
    }

    /** The predicate picks the ended tasks that a key does not stay with. A task that skips its agent only merges and verifies. */
    public TaskTicket submit(
            TaskRequest asked,
            Predicate<TaskRecord> needsNewRun,
            boolean skipsAgent,
            @Nullable Consumer<TaskEvent> listener) {
        TaskRequest request = intake.locate(asked);
        if (request.key().isEmpty()) {
            return start(intake.accept(request, Optional.empty(), skipsAgent), listener);
        }
        return keys.holding(request, () -> {
            Optional<TaskRecord> latest = keys.latest(request);
            if (latest.isPresent() && !needsNewRun.test(latest.get())) {
                return waiter.follow(latest.get().id(), listener);
            }
            TaskRecord task = intake.accept(request, latest, skipsAgent);
            keys.add(request, task.id());
            return start(task, listener);
        });
    }

    public TaskTicket adopt(String id) {
        guard.admitOwner(Decision.Action.DELEGATE);
        return scheduler.adopt(id);
    }

    private TaskTicket start(TaskRecord task, @Nullable Consumer<TaskEvent> listener) {
        return starter.enqueue(task, listener, () -> records.commit(List.of(task)));
    }
}
