package dev.agentbridge.internal.core;

import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.store.Lease;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Wires the parts of one bridge together, and ends them in order. */
public final class Engine implements AutoCloseable {
    public final Host host;
    public final Intake intake;
    public final Scheduler scheduler;
    public final Approvals approvals;
    public final Applies applies;
    public final Discards discards;
    public final Reviews reviews;
    public final Waits waits;
    public final Pruner pruner;
    public final Transfers transfers;

    private final Recovery recovery;
    private final ExecutorService executor;
    private final ReentrantReadWriteLock calls = new ReentrantReadWriteLock();

    /** The handler answers true to allow, false to decline, or nothing to leave a request to the queue. */
    public Engine(Host host, ExecutorService executor, @Nullable Asker handler) {
        this.host = host;
        this.executor = executor;
        Gate gate = new Gate(host);
        Workspaces workspaces = new Workspaces(host);
        Offers offers = new Offers(host, workspaces);
        Endings endings = new Endings(host, offers);
        TaskLocks locks = new TaskLocks(host);
        ChangeSteps steps = new ChangeSteps(host, workspaces, locks);
        FrozenChanges changes = new FrozenChanges(host, workspaces, locks);
        this.applies = new Applies(host, gate, workspaces, steps, changes);
        this.recovery = new Recovery(host, workspaces, endings, steps);
        this.discards = new Discards(host, gate, workspaces, locks, steps, changes, recovery);
        this.intake = new Intake(host, gate, workspaces, changes);
        this.scheduler = new Scheduler(
                host,
                recovery,
                progress -> new TaskRun(
                        host, gate, workspaces, endings, (task, request) -> ask(handler, task, request), progress));
        this.approvals = new Approvals(host, gate, intake, workspaces, changes, scheduler);
        this.reviews = new Reviews(host, workspaces, changes);
        this.waits = new Waits(host, recovery, endings);
        this.pruner = new Pruner(host, gate, workspaces, steps, changes);
        this.transfers = new Transfers(host, gate, workspaces, changes, offers);
    }

    /** Asks the embedder about a held request. */
    public interface Asker {
        Optional<Boolean> ask(Task task, HeldRequest request) throws InterruptedException;
    }

    /** Runs one call of the public API, after recovering from dead processes. Closing waits for it. */
    public <T> T call(Supplier<T> work) {
        // Checked first as well, so that a listener's call fails at once and does not wait for the closing to end.
        requireOpen();
        calls.readLock().lock();
        try {
            requireOpen();
            recovery.run();
            return work.get();
        } finally {
            calls.readLock().unlock();
        }
    }

    @Override
    public synchronized void close() {
        if (host.closing().getAndSet(true)) {
            return;
        }
        // No call can queue a task or start a command once those under way have returned.
        calls.writeLock().lock();
        try {
            stopEverything();
        } finally {
            calls.writeLock().unlock();
        }
    }

    private void stopEverything() {
        try (Lease lease = host.lease();
                ProcessLauncher supervisor = host.supervisor();
                Signals signals = host.signals()) {
            scheduler.stopAll();
        } finally {
            executor.shutdown();
        }
    }

    private void requireOpen() {
        if (host.closing().get()) {
            throw new IllegalStateException("this bridge is closed");
        }
    }

    private Runnable ask(@Nullable Asker handler, Task task, HeldRequest request) {
        if (handler == null) {
            return () -> {};
        }
        AtomicBoolean answering = new AtomicBoolean();
        Future<?> asking = executor.submit(() -> EventPump.guarded(() -> {
            try {
                handler.ask(task, request)
                        .filter(allow -> !answering.getAndSet(true))
                        .ifPresent(allow -> approvals.answer(task.id(), request.id(), allow));
            } catch (InterruptedException settledElsewhere) {
                Thread.currentThread().interrupt();
            }
        }));
        return () -> asking.cancel(!answering.getAndSet(true));
    }
}
