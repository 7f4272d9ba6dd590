package dev.agentbridge.internal.process;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Makes the processes of one tree known outside this JVM: to the watchdog, and as files in the registry, by which recovery finds
 * them and a command knows that it runs inside a task. Thread-safe.
 */
final class TreeRegistration {
    private final ProcessHandle root;
    private final Optional<Watchdog> watchdog;
    private final Optional<Path> entryPrefix;
    private final Runnable afterClose;
    private final Map<ProcessHandle, String> identities = new HashMap<>();
    private boolean closed;

    /** The prefix of the registry's files is empty for a tool, which belongs to no task's processes. */
    TreeRegistration(ProcessHandle root, Optional<Watchdog> watchdog, Optional<Path> entryPrefix, Runnable afterClose) {
        this.root = root;
        this.watchdog = watchdog;
        this.entryPrefix = entryPrefix;
        this.afterClose = afterClose;
    }

    /** How often {@link #update} has to be called; empty if the root is all that others need to know. */
    Optional<Duration> updateEvery() {
        return entryPrefix.flatMap(prefix -> Platform.OS.processes().lookEvery());
    }

    synchronized void addRoot() throws IOException {
        add(root);
    }

    /** Registers exactly these processes, and the root. */
    synchronized void update(Set<ProcessHandle> living) {
        try {
            for (ProcessHandle process : living) {
                add(process);
            }
            List.copyOf(identities.keySet()).stream()
                    .filter(process -> !living.contains(process) && !process.equals(root))
                    .forEach(this::remove);
        } catch (IOException | BridgeException full) {
            // This JVM still knows them, and a task that cannot store anything is about to be stopped.
        }
    }

    synchronized void close() {
        closed = true;
        afterClose.run();
        List.copyOf(identities.keySet()).forEach(this::remove);
    }

    private void add(ProcessHandle process) throws IOException {
        if (!closed && !identities.containsKey(process)) {
            String identity = Platform.OS.processes().identityOf(process);
            identities.put(process, identity);
            watchdog.ifPresent(watching -> watching.add(process.pid(), identity, entryPrefix.isEmpty()));
            if (entryPrefix.isPresent()) {
                Disk.create(entry(entryPrefix.get(), identity));
            }
        }
    }

    private void remove(ProcessHandle process) {
        String identity = requireNonNull(identities.remove(process));
        watchdog.ifPresent(watching -> watching.remove(process.pid(), identity, entryPrefix.isEmpty()));
        entryPrefix.ifPresent(prefix -> Disk.delete(entry(prefix, identity)));
    }

    private static Path entry(Path prefix, String identity) {
        return Path.of(prefix + "." + identity);
    }
}
