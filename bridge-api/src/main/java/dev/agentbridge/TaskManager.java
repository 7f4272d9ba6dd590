package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.core.Engine;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs, watches and stops tasks. Thread-safe. Tasks start in order of arrival, within {@code max_parallel}, over all the
 * processes that share the state directory.
 *
 * <p>A listener gets one task's events in order, masked, on a thread of the bridge's. It cannot stall or fail the task:
 * what it throws is only logged, and if it falls far behind, the agent's events are dropped with a warning.
 */
public final class TaskManager implements AutoCloseable {
    private final Engine engine;

    TaskManager(Engine engine) {
        this.engine = engine;
    }

    /** One of the two outputs of an agent. */
    public enum Log {
        /** Standard output. */
        STDOUT,
        /** Standard error. */
        STDERR
    }

    /**
     * Runs a task to its end, whatever that is.
     *
     * @throws InterruptedException after the task has been canceled and its processes have stopped
     * @throws BridgeException as {@link #submit(TaskRequest)} does
     */
    public Task run(TaskRequest request) throws InterruptedException {
        return submit(request).await();
    }

    /** Like {@link #run(TaskRequest)}, and reports what happens on the way. */
    public Task run(TaskRequest request, Consumer<TaskEvent> listener) throws InterruptedException {
        return submit(request, listener).await();
    }

    /**
     * Queues a task and returns once it is stored.
     *
     * @throws BridgeException if the request is not valid, with every reason, or if no task may start
     */
    public TaskHandle submit(TaskRequest request) {
        return enqueue(request, null);
    }

    /** Like {@link #submit(TaskRequest)}, and reports what happens on the way. */
    public TaskHandle submit(TaskRequest request, Consumer<TaskEvent> listener) {
        return enqueue(request, requireNonNull(listener));
    }

    /** The task with this id or unique prefix. */
    public Task get(String id) {
        return engine.call(() -> engine.host.records().get(id).view());
    }

    /** Every task, newest first. One that cannot be read goes to the problem handler. */
    public List<Task> list() {
        return engine.call(
                () -> engine.host.records().all().stream().map(TaskRecord::view).toList());
    }

    /** Waits for any process's task to end, and returns it as it is then. Neither the timeout nor an interrupt stops it. */
    public Task await(String id, Duration timeout) throws InterruptedException {
        return engine.waits.await(get(id).id(), timeout);
    }

    /** Cancels any process's task, and waits up to a minute for it to stop. A finished task is returned as it is. */
    public Task cancel(String id) throws InterruptedException {
        return engine.waits.cancel(get(id).id());
    }

    /** Both ends of what the agent printed, masked. It is the agent's text: show it through {@link SafeText}. */
    public String log(String id, Log log) {
        return Disk.read(engine.host.state().log(get(id).id(), Json.name(log))).orElse("");
    }

    /** Writes a finished task to one portable file: its masked request, result, refusals and logs, and its changes. */
    public Task exportTo(String id, Path file) {
        return engine.call(() -> engine.transfers.export(id, file));
    }

    /**
     * Takes an exported task into a clone of its repository. The file is untrusted: it brings no grant, profile or
     * decision, and its verify command waits for the owner's agreement. A task that is here already is returned as it is.
     */
    public Task importFrom(Path file, Path workspace) {
        return engine.call(() -> engine.transfers.importFrom(file, workspace));
    }

    /** Removes, and returns, the tasks that ended at least this long ago and have no pending approval or unapplied work. */
    public List<Task> prune(Duration olderThan) {
        return engine.call(() -> engine.pruner.prune(olderThan));
    }

    /** Closes the bridge that this belongs to; see {@link AgentBridge#close()}. */
    @Override
    public void close() {
        engine.close();
    }

    private TaskHandle enqueue(TaskRequest request, @Nullable Consumer<TaskEvent> listener) {
        return engine.call(() -> {
            TaskRecord task = engine.intake.accept(request);
            return new TaskHandle(
                    engine.scheduler,
                    engine.scheduler.enqueue(
                            task, listener, () -> engine.host.records().commit(List.of(task))));
        });
    }
}
