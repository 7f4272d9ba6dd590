package dev.agentbridge.internal.process;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.ProcessTable;
import dev.agentbridge.internal.os.Programs;
import dev.agentbridge.internal.support.Log;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts and supervises every agent, query, tool, setup and verify command of one bridge. Each inherits a marker of the form
 * {@code state.supervisor.task}, by which its descendants are found and by which a command knows that it was called from inside a task. Thread-safe.
 */
public final class ProcessLauncher implements ProcessStarter, AutoCloseable {

    private static final String QUERY = "query";
    private static final String TOOL = "tool-";

    private final ProcessTable processes = Platform.OS.processes();
    private final Path registry;
    private final String stateMarker;
    private final String supervisor;
    private final Map<String, String> ownEnvironment;
    private final Executor executor;
    private final Set<Long> roots = ConcurrentHashMap.newKeySet();
    private @Nullable Watchdog watchdog;

    /**
     * @param registry a directory, shared by all processes, with a file named {@code task.identity} for each running process
     * @param supervisor the name of this bridge's lease
     */
    public ProcessLauncher(Path registry, String supervisor, Map<String, String> ownEnvironment, Executor executor) {
        this.registry = registry;
        this.stateMarker =
                "state" + HexFormat.of().toHexDigits(registry.toString().hashCode()) + ".";
        this.supervisor = supervisor;
        this.ownEnvironment = ownEnvironment;
        this.executor = executor;
    }

    @Override
    public SupervisedProcess start(ProcessSpec spec, SupervisedProcess.Sink stdout, SupervisedProcess.Sink stderr)
            throws IOException {
        boolean isTool = spec.purpose() == ProcessSpec.Purpose.TOOL;
        String group = spec.purpose() == ProcessSpec.Purpose.QUERY ? QUERY + Disk.randomId() : spec.taskId();
        // A tool has a marker of its own, so that it is not stopped along with the task's other processes.
        // It still counts as inside the task, since git's filters can run the agent's scripts.
        String marker = isTool ? marker(TOOL + supervisor, group) + "." + Disk.randomId() : marker(supervisor, group);
        if (!isTool) {
            Disk.directory(registry);
        }
        Optional<Watchdog> guard = watchdog();
        Process process = spec.isBox() ? startOnLastingThread(spec, marker) : startMarked(spec, marker);
        long pid = process.pid();
        roots.add(pid);
        Log.step(() -> "launch " + pid + ": " + spec);
        ProcessTable.Search tree = processes.search(marker, other -> other != pid && roots.contains(other));
        tree.addRoot(process.toHandle());
        TreeRegistration registration = new TreeRegistration(
                process.toHandle(),
                guard,
                isTool ? Optional.empty() : Optional.of(registry.resolve(group)),
                () -> roots.remove(pid));
        SupervisedProcess started =
                new SupervisedProcess(process, tree, registration, spec.isBox(), executor, stdout, stderr);
        try {
            registration.addRoot();
        } catch (IOException e) {
            started.stop();
            throw e;
        }
        return started;
    }

    /** Stops what a dead supervisor left of a task, and returns a warning for each process that survives. */
    public List<String> stopLeftovers(String deadSupervisor, String taskId) {
        ProcessTable.Search tree = processes.search(marker(deadSupervisor, taskId), roots::contains);
        List<String> entries = Disk.names(registry).stream()
                .filter(entry -> entry.startsWith(taskId + "."))
                .toList();
        identities(entries).forEach(tree::addKnown);
        List<String> survivors = new ArrayList<>(ProcessTree.stop(tree::findLiving));
        survivors.addAll(
                ProcessTree.stop(processes.search(marker(TOOL + deadSupervisor, taskId), roots::contains)::findLiving));
        entries.forEach(entry -> Disk.delete(registry.resolve(entry)));
        return ProcessTree.warningsAbout(survivors);
    }

    /** Removes the entries of queries whose supervisor was killed. No recovery comes for those, and no query lasts an hour. */
    public void forgetOldQueries() {
        long anHourAgo = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
        Disk.names(registry).stream()
                .filter(name -> name.startsWith(QUERY))
                .map(registry::resolve)
                .filter(entry -> entry.toFile().lastModified() < anHourAgo)
                .forEach(Disk::delete);
    }

    /** Whether this process, an ancestor, or the leader of one of their sessions belongs to a task of this state directory. */
    public boolean isInsideTask() {
        return ownEnvironment.getOrDefault(ProcessTable.MARKERS, "").contains(stateMarker)
                || processes.isRunningUnder(stateMarker, identities(Disk.names(registry)));
    }

    @Override
    public synchronized void close() {
        if (watchdog != null) {
            watchdog.close();
            watchdog = null;
        }
    }

    /** A box dies with the operating system's thread that started it. The caller's may be virtual, and its carrier can end at any time. */
    private Process startOnLastingThread(ProcessSpec spec, String marker) throws IOException {
        CompletableFuture<Process> started = new CompletableFuture<>();
        Thread parent = new Thread(
                () -> {
                    try {
                        Process process = startMarked(spec, marker);
                        started.complete(process);
                        process.waitFor();
                    } catch (IOException | InterruptedException | RuntimeException | Error e) {
                        started.completeExceptionally(e);
                    }
                },
                "agent-bridge-sandbox");
        parent.setDaemon(true);
        parent.start();
        try {
            return started.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof RuntimeException unchecked) {
                throw unchecked;
            }
            throw new IOException(requireNonNull(e.getCause()).getMessage(), e.getCause());
        }
    }

    private Process startMarked(ProcessSpec spec, String marker) throws IOException {
        Map<String, String> environment = new HashMap<>(spec.environment());
        // Outer markers stay, so that a bridge inside another bridge's task is still inside it.
        environment.put(
                ProcessTable.MARKERS, (ownEnvironment.getOrDefault(ProcessTable.MARKERS, "") + " " + marker).strip());
        environment.put("PWD", spec.directory().toString());
        return Programs.start(
                Stream.concat(processes.newSession().stream(), spec.command().stream())
                        .toList(),
                environment,
                spec.directory());
    }

    private synchronized Optional<Watchdog> watchdog() throws IOException {
        if (watchdog == null || !watchdog.isAlive()) {
            watchdog = Watchdog.start(marker(supervisor, "")).orElse(null);
        }
        return Optional.ofNullable(watchdog);
    }

    private String marker(String lease, String taskId) {
        return stateMarker + lease + "." + taskId;
    }

    private static List<String> identities(List<String> entries) {
        return entries.stream()
                .map(entry -> entry.substring(entry.indexOf('.') + 1))
                .toList();
    }
}
