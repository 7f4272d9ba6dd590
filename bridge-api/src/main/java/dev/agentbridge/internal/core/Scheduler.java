package dev.agentbridge.internal.core;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.store.Records;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Starts this process's queued tasks when it is their turn among the tasks of all processes: in order of arrival,
 * within {@code max_parallel}, and never two in place on one workspace. Thread-safe.
 */
public final class Scheduler {

    /** What admission needs to know of a task, none of which ever changes. */
    private record Ticket(
            String id, long sequence, @Nullable Path occupies) {
        static Ticket of(TaskRecord task) {
            return new Ticket(
                    task.id,
                    task.sequence,
                    task.request.isolation() == Isolation.NONE ? task.request.workspace() : null);
        }

        boolean collidesWith(Ticket other) {
            return occupies != null && other.occupies != null && Platform.overlap(occupies, other.occupies);
        }
    }

    private final Host host;
    private final Recovery recovery;
    private final Function<Progress, TaskRun> runs;
    private final Map<String, TaskRun> waiting = new ConcurrentHashMap<>();
    private final Map<String, TaskRun> active = new ConcurrentHashMap<>();
    private final Map<String, Ticket> tickets = new ConcurrentHashMap<>();
    private final Alarm alarm = new Alarm();
    private volatile CompletableFuture<Void> dispatcher = CompletableFuture.completedFuture(null);
    private boolean dispatching;

    Scheduler(Host host, Recovery recovery, Function<Progress, TaskRun> runs) {
        this.host = host;
        this.recovery = recovery;
        this.runs = runs;
    }

    /** Queues a task, or starts it if it is its turn. The record is stored by {@code commit}, which may store more with it. */
    public TaskRun enqueue(TaskRecord task, @Nullable Consumer<TaskEvent> listener, Runnable commit) {
        task.supervisor = host.lease().take();
        task.launchedBy = task.supervisor;
        long slots = host.config().current().maxParallel();
        return host.records().exclusively(() -> {
            List<Ticket> queue = new ArrayList<>(tickets(Records.QUEUED));
            task.sequence = queue.isEmpty() ? 0 : queue.get(queue.size() - 1).sequence() + 1;
            queue.add(Ticket.of(task));
            boolean startsNow = due(queue, slots).contains(task.id);
            if (startsNow) {
                markRunning(task);
            }
            commit.run();
            host.supervising().add(task.id);
            tickets.put(task.id, Ticket.of(task));
            TaskRun run = runs.apply(new Progress(host, task, listener));
            active.put(task.id, run);
            run.progress().announce();
            if (startsNow) {
                launch(run, run::execute);
            } else {
                waiting.put(task.id, run);
                startDispatching();
            }
            return run;
        });
    }

    public void cancel(TaskRun run) {
        run.progress().cancel();
        alarm.ring();
    }

    /** Cancels every task of this process, and waits until each has stopped and been stored. */
    void stopAll() {
        active.values().forEach(this::cancel);
        active.values().forEach(TaskRun::awaitStopped);
        alarm.ring();
        dispatcher.handle((done, failure) -> true).join();
    }

    private void launch(TaskRun run, Runnable work) {
        host.executor().execute(() -> {
            try {
                work.run();
            } finally {
                active.remove(run.id());
                host.supervising().remove(run.id());
                tickets.remove(run.id());
                alarm.ring();
                run.deliver();
            }
        });
    }

    private synchronized void startDispatching() {
        if (!dispatching) {
            dispatching = true;
            dispatcher = CompletableFuture.runAsync(this::dispatch, host.executor());
        }
    }

    private synchronized boolean keepDispatching() {
        dispatching = !waiting.isEmpty();
        return dispatching;
    }

    private void dispatch() {
        try (Subscription changes = host.signals().onAny(id -> alarm.ring())) {
            long lastRecovery = System.nanoTime();
            while (keepDispatching()) {
                try {
                    if (System.nanoTime() - lastRecovery >= Signals.LOOK_AGAIN.toNanos()) {
                        recovery.run();
                        lastRecovery = System.nanoTime();
                    }
                    host.records().exclusively(this::admit);
                    if (!waiting.isEmpty()) {
                        alarm.await(Signals.LOOK_AGAIN);
                    }
                } catch (InterruptedException e) {
                    waiting.values().forEach(this::cancel);
                } catch (RuntimeException e) {
                    List.copyOf(waiting.values()).forEach(run -> leaveQueue(run, () -> run.abandon(e)));
                }
            }
        }
    }

    private boolean admit() {
        Config config = host.config().latestValid();
        List<Ticket> queue = tickets(Records.QUEUED);
        Set<String> stillQueued = queue.stream().map(Ticket::id).collect(toSet());
        for (TaskRun run : List.copyOf(waiting.values())) {
            if (!config.delegation()) {
                run.progress().warn("canceled in the queue because delegation was switched off");
            }
            if (!config.delegation() || run.progress().isCanceled() || !stillQueued.contains(run.id())) {
                leaveQueue(run, run::cancelInQueue);
            }
        }
        for (String id : due(queue, config.maxParallel())) {
            TaskRun run = waiting.get(id);
            if (run != null && !run.isQueued()) {
                // A process that was killed as it canceled the task has left it in the index.
                leaveQueue(run, run::cancelInQueue);
            } else if (run != null) {
                markRunning(run.progress().task);
                run.progress().save();
                run.progress().announce();
                leaveQueue(run, run::execute);
            }
        }
        return true;
    }

    private void leaveQueue(TaskRun run, Runnable work) {
        waiting.remove(run.id());
        launch(run, work);
    }

    private void markRunning(TaskRecord task) {
        task.status = TaskStatus.RUNNING;
        task.startedAt = host.clock().instant();
    }

    /** The queued tasks whose turn it is. One that waits for its workspace keeps its place there, and holds up no other. */
    private List<String> due(List<Ticket> queue, long slots) {
        List<Ticket> ahead = new ArrayList<>(tickets(Records.RUNNING));
        long free = slots - ahead.size();
        List<String> due = new ArrayList<>();
        for (Ticket ticket : queue) {
            if (due.size() < free && ahead.stream().noneMatch(ticket::collidesWith)) {
                due.add(ticket.id());
            }
            ahead.add(ticket);
        }
        Set<String> present = ahead.stream().map(Ticket::id).collect(toSet());
        tickets.keySet().retainAll(present);
        return due;
    }

    private List<Ticket> tickets(String index) {
        return host.records().ids(index).stream()
                .map(id -> tickets.computeIfAbsent(
                        id,
                        unknown -> host.records()
                                .find(id)
                                .filter(task -> !task.status.isFinished())
                                .map(Ticket::of)
                                .orElse(null)))
                .filter(Objects::nonNull)
                .sorted(Comparator.comparingLong(Ticket::sequence))
                .toList();
    }
}
