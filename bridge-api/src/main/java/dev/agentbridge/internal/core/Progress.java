package dev.agentbridge.internal.core;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.store.DecisionRecord;
import dev.agentbridge.internal.store.RecordCodec;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A running task's working record, and its line to the store and the listener. The record belongs to the task's own
 * thread; warnings and the request to stop may come from any.
 */
final class Progress {
    private static final int MOST_WARNINGS = 100;

    final TaskRecord task;
    final EventPump events;
    final Alarm alarm = new Alarm();

    private final Host host;
    private final Set<String> warnings = new LinkedHashSet<>();
    private volatile boolean canceled;

    Progress(Host host, TaskRecord task, @Nullable Consumer<TaskEvent> listener) {
        this.host = host;
        this.task = task;
        this.events = new EventPump(listener, host.executor());
    }

    void cancel() {
        canceled = true;
        alarm.ring();
    }

    /** The stored record, which is where other processes leave a request to cancel or an answer. */
    TaskRecord refresh() {
        TaskRecord stored = host.records().get(task.id);
        if (stored.cancelRequested) {
            canceled = true;
        }
        return stored;
    }

    boolean isCanceled() {
        return canceled || host.closing().get();
    }

    boolean lookForCancel() {
        refresh();
        return isCanceled();
    }

    /** The rules for this task's waits, which a cancel ends. */
    Patience patience() {
        return host.patience().until(this::lookForCancel);
    }

    synchronized void warn(String message) {
        String masked = Findings.of(host.config().latestValid()).message(message);
        if (warnings.size() < MOST_WARNINGS && warnings.add(masked)) {
            events.publish(new TaskEvent.Warning(masked));
        }
    }

    /** Stores the working record, and keeps what other processes have put on the stored one. */
    void save(DecisionRecord... decisions) {
        synchronized (this) {
            warnings.forEach(task::warn);
        }
        host.records().exclusively(() -> {
            TaskRecord stored = refresh();
            task.cancelRequested = stored.cancelRequested;
            if (task.held != null && stored.held != null && task.held.id().equals(stored.held.id())) {
                task.held = stored.held;
            }
            host.records().commit(List.of(task), decisions);
            return task;
        });
    }

    /** A snapshot that later changes to the working record do not reach. */
    Task snapshot() {
        return RecordCodec.read(task.id, RecordCodec.write(task)).view();
    }

    void announce() {
        if (events.hasListener()) {
            events.publish(new TaskEvent.StatusChanged(snapshot()));
        }
    }
}
