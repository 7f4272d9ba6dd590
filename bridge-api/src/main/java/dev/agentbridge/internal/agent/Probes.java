package dev.agentbridge.internal.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Remembers what probing an executable found, across processes, until the executable changes. Thread-safe. */
final class Probes {
    private static final Duration PAUSE = Duration.ofMillis(50);

    private final Path directory;
    private final Map<String, Lock> turns = new ConcurrentHashMap<>();
    private final Map<String, Installation> known = new ConcurrentHashMap<>();

    Probes(Path directory) {
        this.directory = directory;
    }

    /** Threads that ask at once share one probe. The last argument runs while a thread waits for another's, and may throw. */
    Installation of(String type, Path executable, Supplier<Installation> probe, Runnable whileWaiting) {
        try {
            Path real = executable.toRealPath();
            // npm gives every file the same modification time, so the time of the last change of any kind counts too.
            Map<String, Object> stamp = Files.readAttributes(
                    real,
                    real.getFileSystem().supportedFileAttributeViews().contains("unix")
                            ? "unix:size,lastModifiedTime,ctime"
                            : "size,lastModifiedTime,creationTime");
            String key = type + " " + real + " " + new TreeMap<>(stamp);
            Path file = directory.resolve(HexFormat.of().toHexDigits((type + executable).hashCode()) + ".json");
            return once(key, () -> stored(file, key).orElseGet(() -> store(file, key, probe.get())), whileWaiting);
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE,
                    "cannot read " + executable + "; check the installation",
                    e);
        }
    }

    private Installation once(String key, Supplier<Installation> find, Runnable whileWaiting) {
        Lock turn = turns.computeIfAbsent(key, unused -> new ReentrantLock());
        while (!known.containsKey(key)) {
            if (turn.tryLock()) {
                try {
                    // Not computeIfAbsent, which would block the map's other users for as long as the probe takes.
                    known.put(key, requireNonNullElseGet(known.get(key), find));
                } finally {
                    turn.unlock();
                }
            } else {
                whileWaiting.run();
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
        return requireNonNull(known.get(key));
    }

    private static Optional<Installation> stored(Path file, String key) {
        return Disk.read(file)
                .map(Json::read)
                .filter(json -> json.path("key").asText().equals(key))
                .map(json ->
                        Installation.of(json.path("version").asText(), Set.copyOf(Json.texts(json.path("features")))));
    }

    private static Installation store(Path file, String key, Installation found) {
        try {
            Disk.replace(
                    file,
                    Json.write(Json.object()
                            .put("key", key)
                            .put("version", found.version())
                            .set("features", Json.array(found.features()))));
        } catch (IOException notWritable) {
            // It is only a cache: the next process probes again.
        }
        return found;
    }
}
