package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.changes.Pruner;
import dev.agentbridge.internal.history.EventLogReader;
import dev.agentbridge.internal.history.TaskCatalog;
import dev.agentbridge.internal.history.TaskWatch;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.schedule.CallTracker;
import dev.agentbridge.internal.schedule.TaskWaiter;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.submission.Submitter;
import dev.agentbridge.internal.transfer.TaskExporter;
import dev.agentbridge.internal.transfer.TaskImporter;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.LoggedEvent;
import dev.agentbridge.model.PruneReport;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs, watches and stops tasks. Thread-safe. Tasks start in order of arrival, within {@code max_parallel}, over all the
 * processes that share the state directory.
 *
 * <p>A listener gets one task's events in order, masked, on a thread of the bridge's. It cannot stall or fail the task:
 * what it throws goes to the problem handler, and if it falls far behind, the agent's events are dropped with a warning.
 */
public final class TaskManager {
    private final CallTracker calls;
    private final TaskRecords records;
    private final TaskCatalog catalog;
    private final StateDirectory state;
    private final Submitter submitter;

    private final TaskWaiter waiter;
    private final TaskWatch watch;
    private final TaskExporter exporter;
    private final TaskImporter importer;
    private final Pruner pruner;

    TaskManager(
            CallTracker calls,
            TaskRecords records,
            TaskCatalog catalog,
            StateDirectory state,
            Submitter submitter,
            TaskWaiter waiter,
            TaskWatch watch,
            TaskExporter exporter,
            TaskImporter importer,
            Pruner pruner) {
        this.calls = calls;
        this.records = records;
        this.catalog = catalog;
        this.state = state;
        this.submitter = submitter;

        this.waiter = waiter;
        this.watch = watch;
        this.exporter = exporter;
        this.importer = importer;
        this.pruner = pruner;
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
     * Queues a task and returns once it is stored. A request with a {@linkplain TaskRequest.Builder#key key} may give a task that is there already.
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

    /**
     * Runs the task for which this process was started as a {@linkplain AgentBridge.Builder#workerCommand worker}.
     *
     * @throws BridgeException with {@code ALREADY_DECIDED} if the task does not wait for a worker, as after a cancel
     */
    public TaskHandle adopt(String id) {
        return calls.call(() -> new TaskHandle(submitter.adopt(id)));
    }

    /** The task with this id or unique prefix. */
    public Task get(String id) {
        return calls.call(() -> records.get(id).view());
    }

    /**
     * Like {@link #get}, but empty if there is no such task.
     *
     * @throws BridgeException if several ids start with this prefix, or if the task's record cannot be read
     */
    public Optional<Task> find(String id) {
        return calls.call(() -> records.lookUp(id).map(TaskRecord::view));
    }

    /**
     * Reports each task, of any process, that from now on is submitted, starts, is held on a request, ends, or changes after its end, as
     * it does when it is approved or applied. The listener is called as {@link ApprovalQueue#subscribe} describes. It gets the task as it
     * is at that moment, so it may miss a state that passed quickly, and may see a finished task more than once.
     *
     * <p>On a file system that sends no notices of changes, the bridge looks every two seconds, and then sees only the tasks that are active or need a decision.
     */
    public Subscription subscribe(Consumer<Task> listener) {
        requireNonNull(listener);
        return calls.call(() -> watch.subscribe(TaskWatch.Scope.ALL, listener));
    }

    /** Every task, newest first. One that cannot be read goes to the problem handler. */
    public List<Task> list() {
        return list(TaskQuery.all());
    }

    /** The tasks that match, newest first. Records are read only until the query's limit is reached. */
    public List<Task> list(TaskQuery query) {
        return calls.call(() -> matching(query).toList());
    }

    /** Like {@link #list(TaskQuery)}, but holds only one task at a time. The action runs on the calling thread, and what it throws ends the listing. */
    public void forEach(TaskQuery query, Consumer<Task> action) {
        // The action runs outside the call, so that closing the bridge does not wait for it.
        calls.call(() -> matching(query)).forEachOrdered(action);
    }

    /**
     * Replays any process's task from its first event, follows it to its end, and returns it. The listener runs on the
     * calling thread, and what it throws ends the watching. Neither that nor an interrupt stops the task.
     *
     * <p>An imported task, and one from a version without event logs, has only its end.
     *
     * @throws BridgeException with {@code CANCELED} if this bridge is closed while another runs the task
     */
    public Task watch(String id, Consumer<LoggedEvent> listener) throws InterruptedException {
        return waiter.watch(get(id).id(), requireNonNull(listener));
    }

    /** The latest event that says what any process's task is doing. Empty once it has ended. */
    public Optional<LoggedEvent> activity(String id) {
        return calls.call(() -> Optional.of(records.get(id))
                .filter(task -> !task.isFinished())
                .flatMap(task -> EventLogReader.activity(state.events(task.id()), task)));
    }

    /** Waits for any process's task to end, and returns it as it is then. Neither the timeout nor an interrupt stops it. */
    public Task await(String id, Duration timeout) throws InterruptedException {
        return waiter.await(get(id).id(), timeout);
    }

    /** Cancels any process's task, and waits up to a minute for it to stop. A finished task is returned as it is. */
    public Task cancel(String id) throws InterruptedException {
        return cancel(id, "");
    }

    /** Like {@link #cancel(String)}, with words for the task's {@link Task#cancelReason()}. */
    public Task cancel(String id, String reason) throws InterruptedException {
        return waiter.cancel(get(id).id(), reason.isBlank() ? "it was canceled on request" : reason.strip());
    }

    /** Both ends of what the agent printed, masked. It is the agent's text: show it through {@link SafeText}. */
    public String log(String id, Log log) {
        return Disk.read(state.log(get(id).id(), Json.name(log))).orElse("");
    }

    /** Writes a finished task to one portable file: its masked request, result, refusals and logs, and its changes. */
    public Task exportTo(String id, Path file) {
        return calls.call(() -> exporter.export(id, file));
    }

    /**
     * Takes an exported task into a clone of its repository. The file is untrusted: it brings no grant, profile or
     * decision, and its verify command waits for the owner's agreement. A task that is here already is returned as it is.
     */
    public Task importFrom(Path file, Path workspace) {
        return calls.call(() -> importer.importFrom(file, workspace, TaskImporter.Corrections.NONE));
    }

    /** Removes the tasks that ended at least this long ago and have no pending approval or unapplied work, and says what stays and why. */
    public PruneReport prune(Duration olderThan) {
        return calls.call(() -> pruner.prune(olderThan));
    }

    private Stream<Task> matching(TaskQuery query) {
        Stream<TaskRecord> candidates = query.statuses().stream().anyMatch(TaskStatus::isFinished)
                ? catalog.read(catalog.entries().stream().filter(entry -> entry.isOpen() || !query.isForOpenTasks()))
                : records.unfinished().stream();
        return candidates.map(TaskRecord::view).filter(query::matches).limit(query.limit());
    }

    private TaskHandle enqueue(TaskRequest request, @Nullable Consumer<TaskEvent> listener) {
        return calls.call(() -> new TaskHandle(submitter.submit(request, listener)));
    }
}
