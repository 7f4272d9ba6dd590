package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.core.Engine;
import dev.agentbridge.internal.core.QueueWatch;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What agents were refused, and the owner's decisions about it. Thread-safe.
 *
 * <p>Each decision happens once, whatever the threads, processes or crashes, and is logged, as is each refused attempt.
 * A decision throws {@link BridgeException} when it was made already or when the caller is inside a task. Never offer
 * these methods to an agent.
 */
public final class ApprovalQueue {
    private final Engine engine;

    ApprovalQueue(Engine engine) {
        this.engine = engine;
    }

    /** The tasks that are pending or waiting, newest first. The time this takes does not grow with finished tasks. */
    public List<Task> pending() {
        return engine.call(() ->
                engine.host.records().undecided().stream().map(TaskRecord::view).toList());
    }

    /** Every task that has an approval, decided or not, newest first. */
    public List<Task> all() {
        return engine.call(() -> engine.host.records().all().stream()
                .map(TaskRecord::view)
                .filter(task -> task.approval().isPresent())
                .toList());
    }

    /**
     * Approves a pending task, and runs the new task to its end.
     *
     * @throws InterruptedException after the new task has been canceled and its processes have stopped
     * @throws BridgeException as {@link #submit(String, Rerun)} does
     */
    public Task approve(String id, Rerun rerun) throws InterruptedException {
        return submit(id, rerun).await();
    }

    /**
     * Approves a pending task: queues a new one from its recorded request, on the same agent, with the grants for that
     * run only.
     *
     * @throws BridgeException if a grant was not offered or the new task cannot be admitted; the task then stays pending
     */
    public TaskHandle submit(String id, Rerun rerun) {
        return enqueue(id, rerun, null);
    }

    /** Like {@link #submit(String, Rerun)}, with a listener as {@link TaskManager} describes it. */
    public TaskHandle submit(String id, Rerun rerun, Consumer<TaskEvent> listener) {
        return enqueue(id, rerun, requireNonNull(listener));
    }

    /** Sets a pending task's refusals aside. Its changes stay. */
    public Task dismiss(String id) {
        return engine.call(() -> engine.approvals.dismiss(id));
    }

    /** Lets the one held call with this {@link HeldRequest#id()} run. The task goes on in the process that runs it. */
    public Task allow(String id, String requestId) {
        return engine.call(() -> engine.approvals.answer(id, requestId, true));
    }

    /** Refuses the one held call with this {@link HeldRequest#id()}. It does not come back as pending. */
    public Task decline(String id, String requestId) {
        return engine.call(() -> engine.approvals.answer(id, requestId, false));
    }

    /**
     * Reports each task that enters the queue, changes there or leaves it from now on, whichever process caused it. The
     * listener runs on one thread of its own, gets the task as it is then, and may call the bridge. What it throws is only
     * logged. If the store cannot be read for a while, that goes to the problem handler and the subscription carries on.
     */
    public Subscription subscribe(Consumer<Task> listener) {
        return engine.call(() -> new QueueWatch(engine.host, listener));
    }

    /** The whole decision log, oldest first. */
    public List<Decision> decisions() {
        return engine.call(engine.host.records()::decisions);
    }

    private TaskHandle enqueue(String id, Rerun rerun, @Nullable Consumer<TaskEvent> listener) {
        return engine.call(() -> new TaskHandle(
                engine.scheduler,
                engine.approvals.approve(id, rerun.grants, rerun.continuing, rerun.verify, listener)));
    }
}
