package dev.agentbridge.internal.process;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts every process of one bridge. Each inherits a marker of the form {@code state.supervisor.task}, by
 * which its descendants are found and by which a command knows that it was called from inside a task. Thread-safe.
 */
public final class Supervisor implements AutoCloseable {
    public static final String MARKERS = "AGENT_BRIDGE_TASKS";

    /** Starts the name that a brief question to an agent runs under, in place of a task's id. */
    public static final String QUERY = "query";

    private static final String TOOL = "tool-";

    private final Path registry;
    private final String stateMarker;
    private final String name;
    private final Map<String, String> ownEnvironment;
    private final Executor executor;
    private final Set<Long> roots = ConcurrentHashMap.newKeySet();
    private @Nullable Watchdog watchdog;

    /** The registry is a directory, shared by all processes, that names each running root by pid and start time. */
    public Supervisor(Path registry, String name, Map<String, String> ownEnvironment, Executor executor) {
        this.registry = registry;
        this.stateMarker =
                "state" + HexFormat.of().toHexDigits(registry.toString().hashCode()) + ".";
        this.name = name;
        this.ownEnvironment = ownEnvironment;
        this.executor = executor;
    }

    /** Starts a process for a task. Its output goes to the sinks, each on a thread of its own. */
    public Child start(
            String taskId,
            List<String> command,
            Map<String, String> environment,
            Path directory,
            Child.Sink stdout,
            Child.Sink stderr)
            throws IOException {
        Disk.directory(registry);
        return launch(marker(name, taskId), taskId, command, environment, directory, stdout, stderr);
    }

    /**
     * Starts one of the bridge's own tools. Its marker is its own, so that it is not stopped along with the task's other
     * processes. It counts as inside the task all the same, since git's filters can run the agent's scripts.
     */
    Child startTool(
            String taskId,
            List<String> command,
            Map<String, String> environment,
            Path directory,
            Child.Sink stdout,
            Child.Sink stderr)
            throws IOException {
        String marker = marker(TOOL + name, taskId) + "." + Disk.randomId();
        return launch(marker, null, command, environment, directory, stdout, stderr);
    }

    /** The process is entered in the registry under the name given. A tool has none. */
    private Child launch(
            String marker,
            @Nullable String registeredAs,
            List<String> command,
            Map<String, String> environment,
            Path directory,
            Child.Sink stdout,
            Child.Sink stderr)
            throws IOException {
        List<String> newSession = Stream.of("/usr/bin/setsid", "/bin/setsid")
                .filter(file -> Platform.HAS_PROC && Files.isExecutable(Path.of(file)))
                .limit(1)
                .toList();
        Watchdog guard = watchdog(newSession);
        Map<String, String> marked = new HashMap<>(environment);
        // Outer markers stay, so that a bridge inside another bridge's task is still inside it.
        marked.put(MARKERS, (ownEnvironment.getOrDefault(MARKERS, "") + " " + marker).strip());
        marked.put("PWD", directory.toString());
        Process process = Programs.start(
                Stream.concat(newSession.stream(), command.stream()).toList(), marked, directory);
        long pid = process.pid();
        roots.add(pid);
        if (guard != null) {
            guard.add(pid, registeredAs == null);
        }
        Proc proc = Platform.HAS_PROC ? Proc.of(pid).orElse(null) : null;
        ProcessTree tree = new ProcessTree(marker, other -> other != pid && roots.contains(other));
        tree.addRoot(process.toHandle(), proc, !newSession.isEmpty());
        Path entry = registeredAs == null
                ? null
                : registry.resolve(registeredAs + "."
                        + (proc == null ? Long.toString(pid) : proc.identity() + "." + Proc.world()));
        Child child = new Child(process, tree, executor, stdout, stderr, () -> {
            roots.remove(pid);
            if (guard != null) {
                guard.remove(pid, entry == null);
            }
            if (entry != null) {
                Disk.delete(entry);
            }
        });
        try {
            if (entry != null) {
                Disk.create(entry);
            }
        } catch (IOException e) {
            child.stop();
            throw e;
        }
        return child;
    }

    /** Stops what a dead supervisor left of a task, and describes any survivors. */
    public List<String> sweep(String deadSupervisor, String taskId) {
        ProcessTree tree = new ProcessTree(marker(deadSupervisor, taskId), roots::contains);
        List<String> entries = Disk.names(registry).stream()
                .filter(entry -> entry.startsWith(taskId + "."))
                .toList();
        identities(entries).forEach(tree::addKnown);
        List<String> survivors = new ArrayList<>(tree.stop());
        survivors.addAll(new ProcessTree(marker(TOOL + deadSupervisor, taskId), roots::contains).stop());
        entries.forEach(entry -> Disk.delete(registry.resolve(entry)));
        return survivors;
    }

    /** Removes the entries of queries whose supervisor was killed. No recovery comes for those, and none lasts an hour. */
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
        if (ownEnvironment.getOrDefault(MARKERS, "").contains(stateMarker)) {
            return true;
        }
        if (!Platform.HAS_PROC) {
            return false;
        }
        Set<String> running = identities(Disk.names(registry));
        Predicate<Proc> ours = proc -> running.contains(proc.identity()) || proc.carries(stateMarker);
        Optional<Proc> next = Proc.of(ProcessHandle.current().pid());
        while (next.isPresent()) {
            Proc proc = next.get();
            if (ours.test(proc) || Proc.of(proc.session()).filter(ours).isPresent()) {
                return true;
            }
            next = Proc.of(proc.parent());
        }
        return false;
    }

    @Override
    public synchronized void close() {
        if (watchdog != null) {
            watchdog.close();
            watchdog = null;
        }
    }

    private synchronized @Nullable Watchdog watchdog(List<String> newSession) throws IOException {
        if (Platform.POSIX && (watchdog == null || !watchdog.isAlive())) {
            watchdog = new Watchdog(newSession, marker(name, ""));
        }
        return watchdog;
    }

    private String marker(String supervisor, String taskId) {
        return stateMarker + supervisor + "." + taskId;
    }

    private static Set<String> identities(List<String> entries) {
        if (entries.isEmpty() || !Platform.HAS_PROC) {
            return Set.of();
        }
        String world = Proc.world();
        return entries.stream()
                .map(entry -> entry.split("\\.", -1))
                .filter(parts -> parts.length == 3 && parts[2].equals(world))
                .map(parts -> parts[1])
                .collect(toSet());
    }
}
