package dev.agentbridge.internal.agent;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Remembers what probing an executable found, across processes, until the executable changes. Thread-safe. */
final class Probes {
    private final Path directory;
    private final Map<String, Installation> known = new ConcurrentHashMap<>();

    Probes(Path directory) {
        this.directory = directory;
    }

    Installation of(String type, Path executable, Supplier<Installation> probe) {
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
            return known.computeIfAbsent(
                    key, unused -> stored(file, key).orElseGet(() -> store(file, key, probe.get())));
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE,
                    "cannot read " + executable + "; check the installation",
                    e);
        }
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
