package dev.agentbridge.internal.schedule;

import dev.agentbridge.internal.run.RunningTask;
import dev.agentbridge.internal.run.TaskFinalizer;
import dev.agentbridge.internal.support.Wakeup;
import dev.agentbridge.internal.task.ChangeFeed;
import dev.agentbridge.internal.task.TaskOwnership;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Waits for and cancels tasks, whichever process runs them. Thread-safe. */
public final class TaskWaiter {
    private static final Duration TIME_TO_STOP = Duration.ofMinutes(1);

    private final TaskRecords records;
    private final ChangeFeed feed;
    private final TaskOwnership ownership;
    private final Recovery recovery;
    private final RunningTask.Factory runningTasks;
    private final TaskFinalizer finalizer;
    private final BooleanSupplier closing;

    public TaskWaiter(
            TaskRecords records,
            ChangeFeed feed,
            TaskOwnership ownership,
            Recovery recovery,
            RunningTask.Factory runningTasks,
            TaskFinalizer finalizer,
            BooleanSupplier closing) {
        this.records = records;
        this.feed = feed;
        this.ownership = ownership;
        this.recovery = recovery;
        this.runningTasks = runningTasks;
        this.finalizer = finalizer;
        this.closing = closing;
    }

    /** Returns the task once it has ended, or as it is when the time is up or this bridge closes. */
    public Task await(String id, Duration atMost) throws InterruptedException {
        long start = System.nanoTime();
        Wakeup wakeup = new Wakeup();
        try (Subscription notices = feed.on(id, wakeup::signal)) {
            while (true) {
                recovery.run();
                TaskRecord task = records.get(id);
                Duration left = atMost.minusNanos(System.nanoTime() - start);
                if (task.isFinished() || left.isNegative() || (closing.getAsBoolean() && !ownership.isClaimed(id))) {
                    return task.view();
                }
                wakeup.await(left.compareTo(ChangeFeed.LOOK_AGAIN) < 0 ? left : ChangeFeed.LOOK_AGAIN);
            }
        }
    }

    public Task cancel(String id) throws InterruptedException {
        if (!records.get(id).isFinished()) {
            records.exclusively(() -> {
                TaskRecord task = records.get(id);
                if (task.status() == TaskStatus.QUEUED) {
                    finalizer.cancelQueued(runningTasks.open(task, null));
                } else if (task.status() == TaskStatus.RUNNING) {
                    task.lifecycle().requestCancel();
                    records.commit(List.of(task));
                }
                return task;
            });
        }
        return await(id, TIME_TO_STOP);
    }
}
