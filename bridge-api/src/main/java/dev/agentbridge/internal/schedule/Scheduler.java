package dev.agentbridge.internal.schedule;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.history.ChangeFeed;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.record.Lifecycle;
import dev.agentbridge.internal.record.TaskOwnership;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.run.RunningTask;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.internal.support.Wakeup;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts this process's queued tasks when it is their {@linkplain TurnOrder turn} among the tasks of all processes. A dispatcher thread runs while any of them waits. Thread-safe. */
public final class Scheduler implements TaskStarter {
    /**
     * What the scheduler sets in motion.
     *
     * @param run takes a task that has started to its stored end, or back into the queue
     * @param cancelQueued stores the end of a task that is queued
     * @param recover ends the tasks of dead processes, which would otherwise keep their slots
     */
    public record Work(Consumer<RunningTask> run, Consumer<RunningTask> cancelQueued, Runnable recover) {}

    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(500);
    private static final Duration LONGEST_FAILURE = Duration.ofSeconds(30);

    private final TaskRecords records;
    private final TaskOwnership ownership;
    private final ConfigSource configs;
    private final ChangeFeed feed;
    private final RunningTask.Factory runningTasks;
    private final Work work;
    private final Executor executor;
    private final Clock clock;
    private final ProblemReporter problems;
    private final TaskQueue queue;
    private final Map<String, ScheduledTask> waiting = new ConcurrentHashMap<>();
    private final Map<String, ScheduledTask> active = new ConcurrentHashMap<>();
    private final Map<String, Long> failingSince = new ConcurrentHashMap<>();
    private final Wakeup wakeup = new Wakeup();
    private volatile CompletableFuture<Void> dispatcher = CompletableFuture.completedFuture(null);
    private boolean dispatching;

    public Scheduler(
            TaskRecords records,
            TaskOwnership ownership,
            ConfigSource configs,
            ChangeFeed feed,
            RunningTask.Factory runningTasks,
            Work work,
            Executor executor,
            Clock clock,
            ProblemReporter problems) {
        this.records = records;
        this.ownership = ownership;
        this.configs = configs;
        this.feed = feed;
        this.runningTasks = runningTasks;
        this.work = work;
        this.executor = executor;
        this.clock = clock;
        this.problems = problems;
        this.queue = new TaskQueue(records);
    }

    /** Queues a task, or starts it if it is its turn. */
    @Override
    public ScheduledTask enqueue(TaskRecord task, @Nullable Consumer<TaskEvent> listener, Runnable commit) {
        String lease = ownership.takeLease();
        long slots = configs.current().maxParallel();
        return records.exclusively(() -> {
            task.lifecycle().enqueue(queue.nextPlace(), lease);
            return schedule(task, slots, listener, commit);
        });
    }

    /** Takes over a task that the process which started this one has stored for it. */
    public ScheduledTask adopt(String id) {
        String lease = ownership.takeLease();
        long slots = configs.current().maxParallel();
        return records.exclusively(() -> {
            TaskRecord task = records.get(id);
            if (!task.lifecycle().awaitsWorker()) {
                throw new BridgeException(
                        BridgeException.Code.ALREADY_DECIDED,
                        "task " + task.id() + " does not wait for a worker process; watch it instead");
            }
            task.lifecycle().adopt(lease);
            return schedule(task, slots, null, () -> records.commit(List.of(task)));
        });
    }

    /** Cancels every task of this process, and waits until each has stopped and been stored. */
    public void stopAll(String reason) {
        active.values().forEach(scheduled -> scheduled.cancel(reason));
        active.values().forEach(ScheduledTask::awaitStopped);
        wakeup.signal();
        dispatcher.handle((done, failure) -> true).join();
    }

    private ScheduledTask schedule(
            TaskRecord task, long slots, @Nullable Consumer<TaskEvent> listener, Runnable commit) {
        boolean startsNow = queue.due(queue.queuedWith(task), slots).contains(task.id());
        if (startsNow) {
            task.lifecycle().start(clock.instant());
        }
        commit.run();
        ownership.claim(task.id());
        queue.remember(task);
        ScheduledTask scheduled = new ScheduledTask(runningTasks.open(task, listener), wakeup);
        active.put(task.id(), scheduled);
        scheduled.task().announceStatus();
        if (startsNow) {
            launch(scheduled, work.run());
        } else {
            letWait(scheduled);
        }
        return scheduled;
    }

    /** Takes the task out of this process's queue, and ends it on a thread of its own. */
    private void launch(ScheduledTask scheduled, Consumer<RunningTask> ending) {
        waiting.remove(scheduled.id());
        failingSince.remove(scheduled.id());
        executor.execute(() -> {
            if (!scheduled.runToEnd(ending)) {
                letWait(scheduled);
                return;
            }
            active.remove(scheduled.id());
            ownership.release(scheduled.id());
            queue.forget(scheduled.id());
            wakeup.signal();
            scheduled.deliver();
        });
    }

    private void letWait(ScheduledTask scheduled) {
        waiting.put(scheduled.id(), scheduled);
        startDispatching();
        wakeup.signal();
    }

    private synchronized void startDispatching() {
        if (!dispatching) {
            dispatching = true;
            dispatcher = CompletableFuture.runAsync(this::dispatch, executor);
        }
    }

    private synchronized boolean keepDispatching() {
        dispatching = !waiting.isEmpty();
        return dispatching;
    }

    private void dispatch() {
        try (Subscription notices = feed.onAny(id -> wakeup.signal())) {
            long lastRecovery = System.nanoTime();
            while (keepDispatching()) {
                try {
                    if (System.nanoTime() - lastRecovery >= ChangeFeed.LOOK_AGAIN.toNanos()) {
                        work.recover().run();
                        lastRecovery = System.nanoTime();
                    }
                    records.exclusively(this::admit);
                    if (!waiting.isEmpty()) {
                        wakeup.await(ChangeFeed.LOOK_AGAIN);
                    }
                } catch (InterruptedException e) {
                    waiting.values()
                            .forEach(scheduled -> scheduled.cancel("the thread that would start it was interrupted"));
                } catch (RuntimeException e) {
                    List.copyOf(waiting.values()).forEach(scheduled -> onFailure(scheduled, e));
                    Platform.pause(PAUSE_AFTER_FAILURE);
                }
            }
        }
    }

    /** A task keeps its place while the store fails briefly. It leaves the queue if it is canceled, or if the failure lasts. */
    private void onFailure(ScheduledTask scheduled, RuntimeException failure) {
        Long since = failingSince.putIfAbsent(scheduled.id(), System.nanoTime());
        if (since == null) {
            problems.report("starting task " + scheduled.id(), failure);
        }
        if (scheduled.task().isCanceled()) {
            launch(scheduled, work.cancelQueued());
        } else if (since != null && System.nanoTime() - since > LONGEST_FAILURE.toNanos()) {
            launch(scheduled, task -> {
                throw failure;
            });
        }
    }

    private boolean admit() {
        Config config = configs.latestValid();
        List<TurnOrder.Ticket> line = queue.queued();
        Set<String> stillQueued = line.stream().map(TurnOrder.Ticket::id).collect(toSet());
        List<String> due = queue.due(line, config.maxParallel());
        for (ScheduledTask scheduled : waiting.values().stream()
                .sorted(comparing(ScheduledTask::sequence))
                .toList()) {
            try {
                if (!config.delegation()) {
                    scheduled.task().warn("canceled in the queue because delegation was switched off");
                    scheduled.task().cancel("delegation was switched off");
                }
                if (scheduled.task().isCanceled()) {
                    launch(scheduled, work.cancelQueued());
                } else if (due.contains(scheduled.id()) || !stillQueued.contains(scheduled.id())) {
                    advance(scheduled, due.contains(scheduled.id()));
                }
                failingSince.remove(scheduled.id());
            } catch (RuntimeException e) {
                onFailure(scheduled, e);
            }
        }
        return true;
    }

    /** Goes by the stored record, since a process that was killed or ran out of room may have left the index wrong. */
    private void advance(ScheduledTask scheduled, boolean isDue) {
        RunningTask task = scheduled.task();
        Lifecycle lifecycle = task.readStored().lifecycle();
        TaskStatus status = lifecycle.status();
        if (status.isFinished() || task.isCanceled()) {
            launch(scheduled, work.cancelQueued());
        } else if (lifecycle.quotaResetAt().isPresent()) {
            if (!clock.instant().isBefore(lifecycle.quotaResetAt().get())) {
                task.save(stored -> stored.lifecycle().rejoinQueue());
                wakeup.signal();
            }
        } else if (isDue || status == TaskStatus.RUNNING) {
            // A record that is running already comes from a start whose write failed halfway. Saving it mends the
            // indexes.
            task.save(stored -> {
                if (stored.status() == TaskStatus.QUEUED) {
                    stored.lifecycle().start(clock.instant());
                }
            });
            task.announceStatus();
            launch(scheduled, work.run());
        }
    }
}
