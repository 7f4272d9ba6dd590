package dev.agentbridge.internal.core;

import dev.agentbridge.internal.store.Records;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Tells a listener whenever a task enters the approval queue, changes there, or leaves it. */
public final class QueueWatch implements Subscription {
    private final Host host;
    private final Consumer<Task> listener;
    private final Map<String, String> inQueue = new HashMap<>();
    private final Set<String> changed = ConcurrentHashMap.newKeySet();
    private final Alarm alarm = new Alarm();
    private final Subscription signals;
    private volatile boolean closed;

    public QueueWatch(Host host, Consumer<Task> listener) {
        this.host = host;
        this.listener = listener;
        this.signals = host.signals().onAny(id -> {
            changed.add(id);
            alarm.ring();
        });
        try {
            host.records().undecided().forEach(task -> inQueue.put(task.id, place(task)));
        } catch (RuntimeException e) {
            signals.close();
            throw e;
        }
        host.executor().execute(this::relay);
    }

    @Override
    public void close() {
        closed = true;
        signals.close();
        alarm.ring();
    }

    private void relay() {
        boolean failing = false;
        try {
            while (!closed && !host.closing().get()) {
                try {
                    reportChanges();
                    failing = false;
                } catch (RuntimeException e) {
                    if (!failing) {
                        host.report("watching the queue", e);
                    }
                    failing = true;
                    changed.add("");
                }
                alarm.await(Signals.LOOK_AGAIN);
            }
        } catch (InterruptedException bridgeClosed) {
            close();
        }
    }

    private void reportChanges() {
        // With no signal at all it looks for itself, since not every file system delivers them.
        if (changed.isEmpty() || changed.remove("")) {
            changed.addAll(inQueue.keySet());
            changed.addAll(host.records().ids(Records.UNDECIDED));
        }
        for (String id : List.copyOf(changed)) {
            changed.remove(id);
            host.records().find(id).ifPresent(this::report);
        }
    }

    private void report(TaskRecord task) {
        String now = task.needsDecision() ? place(task) : null;
        String before = now == null ? inQueue.remove(task.id) : inQueue.put(task.id, now);
        if (!Objects.equals(before, now) && !closed) {
            EventPump.guarded(() -> listener.accept(task.view()));
        }
    }

    private static String place(TaskRecord task) {
        return task.waiting().map(HeldRequest::id).orElse("pending");
    }
}
