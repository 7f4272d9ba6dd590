package dev.agentbridge.internal.history;

import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.spi.TaskStore;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Wakes this process's threads when any process changes a task. One watch on the store serves them all. Thread-safe. */
public final class ChangeFeed implements AutoCloseable {
    /** How often a waiting thread reads the store unprompted, since a process that dies sends no notice. */
    public static final Duration LOOK_AGAIN = Duration.ofSeconds(2);

    private final TaskStore store;
    private final ProblemReporter problems;
    private final Set<Consumer<String>> listeners = ConcurrentHashMap.newKeySet();
    private @Nullable Subscription watch;

    public ChangeFeed(TaskStore store, ProblemReporter problems) {
        this.store = store;
        this.problems = problems;
    }

    /** Reports each changed id, or an empty text for any. The listener must return at once. */
    public synchronized Subscription onAny(Consumer<String> listener) {
        if (watch == null) {
            try {
                watch = store.watch(id -> listeners.forEach(each -> each.accept(id)));
            } catch (BridgeException cannotWatch) {
                problems.report(cannotWatch);
                watch = () -> {};
            }
        }
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    public Subscription on(String taskId, Runnable action) {
        return onAny(id -> {
            if (id.isEmpty() || id.equals(taskId)) {
                action.run();
            }
        });
    }

    @Override
    public synchronized void close() {
        if (watch != null) {
            watch.close();
        }
        watch = () -> {};
    }
}
