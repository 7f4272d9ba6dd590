package dev.agentbridge.internal.core;

import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.time.Duration;
import java.util.List;

/** Waits for and cancels tasks, whichever process runs them. */
public final class Waits {
    private static final Duration TIME_TO_STOP = Duration.ofMinutes(1);

    private final Host host;
    private final Recovery recovery;
    private final Endings endings;

    Waits(Host host, Recovery recovery, Endings endings) {
        this.endings = endings;
        this.host = host;
        this.recovery = recovery;
    }

    public Task await(String prefix, Duration atMost) throws InterruptedException {
        String id = host.records().get(prefix).id;
        long start = System.nanoTime();
        Alarm alarm = new Alarm();
        try (Subscription changes = host.signals().on(id, alarm::ring)) {
            while (true) {
                recovery.run();
                TaskRecord task = host.records().get(id);
                Duration left = atMost.minusNanos(System.nanoTime() - start);
                if (task.status.isFinished()
                        || left.isNegative()
                        || (host.closing().get() && !host.supervising().contains(id))) {
                    return task.view();
                }
                alarm.await(left.compareTo(Signals.LOOK_AGAIN) < 0 ? left : Signals.LOOK_AGAIN);
            }
        }
    }

    public Task cancel(String prefix) throws InterruptedException {
        TaskRecord found = host.records().get(prefix);
        if (!found.status.isFinished()) {
            host.records().exclusively(() -> {
                TaskRecord task = host.records().get(found.id);
                if (task.status == TaskStatus.QUEUED) {
                    task.end(TaskStatus.CANCELED, null);
                    endings.finish(new Progress(host, task, null));
                } else if (task.status == TaskStatus.RUNNING) {
                    task.cancelRequested = true;
                    host.records().commit(List.of(task));
                }
                return task;
            });
        }
        return await(found.id, TIME_TO_STOP);
    }
}
