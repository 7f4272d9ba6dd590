package dev.agentbridge.internal.core;

import static java.util.Comparator.comparing;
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
import java.time.Duration;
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

    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(500);
    private static final Duration LONGEST_FAILURE = Duration.ofSeconds(30);

    private final Host host;
    private final Recovery recovery;
    private final Function<Progress, TaskRun> runs;
    private final Map<String, TaskRun> waiting = new ConcurrentHashMap<>();
    private final Map<String, TaskRun> active = new ConcurrentHashMap<>();
    private final Map<String, Ticket> tickets = new ConcurrentHashMap<>();
    private final Map<String, Long> failingSince = new ConcurrentHashMap<>();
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
                    List.copyOf(waiting.values()).forEach(run -> onFailure(run, e));
                    Platform.pause(PAUSE_AFTER_FAILURE);
                }
            }
        }
    }

    /** A task keeps its place through a failure that passes. It leaves if it is canceled, or if the failure lasts. */
    private void onFailure(TaskRun run, RuntimeException failure) {
        Long since = failingSince.putIfAbsent(run.id(), System.nanoTime());
        if (since == null) {
            host.report("starting task " + run.id(), failure);
        }
        if (run.progress().isCanceled()) {
            leaveQueue(run, run::cancelInQueue);
        } else if (since != null && System.nanoTime() - since > LONGEST_FAILURE.toNanos()) {
            leaveQueue(run, () -> run.abandon(failure));
        }
    }

    private boolean admit() {
        Config config = host.config().latestValid();
        List<Ticket> queue = tickets(Records.QUEUED);
        Set<String> stillQueued = queue.stream().map(Ticket::id).collect(toSet());
        List<String> due = due(queue, config.maxParallel());
        List<TaskRun> inOrder = waiting.values().stream()
                .sorted(comparing(run -> run.progress().task.sequence))
                .toList();
        for (TaskRun run : inOrder) {
            try {
                if (!config.delegation()) {
                    run.progress().warn("canceled in the queue because delegation was switched off");
                }
                if (!config.delegation() || run.progress().isCanceled()) {
                    leaveQueue(run, run::cancelInQueue);
                } else if (due.contains(run.id()) || !stillQueued.contains(run.id())) {
                    advance(run, due.contains(run.id()));
                }
                failingSince.remove(run.id());
            } catch (RuntimeException e) {
                onFailure(run, e);
            }
        }
        return true;
    }

    /** Goes by the stored record, since a process that was killed or ran out of room may have left the index wrong. */
    private void advance(TaskRun run, boolean isDue) {
        TaskStatus stored = run.progress().refresh().status;
        if (stored.isFinished()) {
            leaveQueue(run, run::cancelInQueue);
        } else if (isDue || stored == TaskStatus.RUNNING) {
            TaskRecord task = run.progress().task;
            markRunning(task);
            run.progress().save();
            run.progress().announce();
            leaveQueue(run, run::execute);
        }
    }

    private void leaveQueue(TaskRun run, Runnable work) {
        waiting.remove(run.id());
        failingSince.remove(run.id());
        launch(run, work);
    }

    private void markRunning(TaskRecord task) {
        task.status = TaskStatus.RUNNING;
        task.startedAt = host.clock().instant();
    }

    /** The queued tasks whose turn it is. One that waits for its workspace keeps its place there, and holds up no other. */
    private List<String> due(List<Ticket> queue, long slots) {
        List<Ticket> ahead = new ArrayList<>(tickets(Records.RUNNING));
        // A start that could not be stored may have listed its task as running too, where it would hold up itself.
        ahead.removeAll(Set.copyOf(queue));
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
