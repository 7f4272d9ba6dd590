package dev.agentbridge.internal.history;

import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.internal.support.Wakeup;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Tells listeners about the tasks that change, in this process or another. Thread-safe. */
public record TaskWatch(
        TaskRecords records, ChangeFeed feed, Executor executor, ProblemReporter problems, BooleanSupplier closing) {
    /** Which changes a listener hears of. */
    public enum Scope {
        /** A task enters the approval queue, changes there, or leaves it. */
        QUEUE,
        /** Those, and a task is submitted, starts, ends, or is changed after its end. */
        ALL
    }

    public Subscription subscribe(Scope scope, Consumer<Task> listener) {
        return new Relay(scope, listener);
    }

    /** One listener's thread. */
    private final class Relay implements Subscription {
        private final Scope scope;
        private final Consumer<Task> listener;

        /** The last state seen of each task that is in the scope's indexes. */
        private final Map<String, String> followed = new HashMap<>();

        /** The ids that notices have named since the last look. An empty one stands for notices that were lost. */
        private final Set<String> noticed = ConcurrentHashMap.newKeySet();

        private final Wakeup wakeup = new Wakeup();
        private final Subscription notices;
        private volatile boolean closed;

        Relay(Scope scope, Consumer<Task> listener) {
            this.scope = scope;
            this.listener = listener;
            this.notices = feed.onAny(id -> {
                noticed.add(id);
                wakeup.signal();
            });
            try {
                indexedIds()
                        .forEach(id ->
                                records.find(id).flatMap(this::stateOf).ifPresent(state -> followed.put(id, state)));
            } catch (RuntimeException e) {
                notices.close();
                throw e;
            }
            executor.execute(this::relay);
        }

        @Override
        public void close() {
            closed = true;
            notices.close();
            wakeup.signal();
        }

        private void relay() {
            boolean failing = false;
            try {
                while (!closed && !closing.getAsBoolean()) {
                    try {
                        reportChanges();
                        failing = false;
                    } catch (RuntimeException e) {
                        if (!failing) {
                            problems.report(scope == Scope.QUEUE ? "watching the queue" : "watching the tasks", e);
                        }
                        failing = true;
                        noticed.add("");
                    }
                    wakeup.await(ChangeFeed.LOOK_AGAIN);
                }
            } catch (InterruptedException bridgeClosed) {
                close();
            }
        }

        private void reportChanges() {
            Set<String> ids = new LinkedHashSet<>();
            // Not every file system delivers notices, so without any the indexes are read.
            if (noticed.isEmpty() || noticed.remove("")) {
                ids.addAll(followed.keySet());
                ids.addAll(indexedIds());
            }
            noticed.stream().filter(id -> !id.isEmpty()).forEach(ids::add);
            for (String id : ids) {
                boolean wasWritten = noticed.remove(id);
                records.find(id).ifPresent(task -> report(task, wasWritten));
            }
        }

        private void report(TaskRecord task, boolean wasWritten) {
            String now = stateOf(task).orElse(null);
            String before = now == null ? followed.remove(task.id()) : followed.put(task.id(), now);
            // Settled tasks are not remembered, so that memory does not grow with them. Any write to one counts.
            boolean changed = !Objects.equals(before, now) || (scope == Scope.ALL && now == null && wasWritten);
            if (changed && !closed) {
                problems.guard("a subscriber", () -> listener.accept(task.view()));
            }
        }

        private Optional<String> stateOf(TaskRecord task) {
            boolean isFollowed = task.needsDecision() || (scope == Scope.ALL && !task.isFinished());
            return isFollowed
                    ? Optional.of(task.status() + " "
                            + task.waitingRequest().map(HeldRequest::id).orElse(""))
                    : Optional.empty();
        }

        private List<String> indexedIds() {
            Stream<String> indexes = scope == Scope.QUEUE
                    ? Stream.of(TaskRecords.UNDECIDED)
                    : Stream.concat(TaskRecords.UNFINISHED.stream(), Stream.of(TaskRecords.UNDECIDED));
            return indexes.flatMap(index -> records.ids(index).stream()).toList();
        }
    }
}
