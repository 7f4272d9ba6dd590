package dev.agentbridge.cli.real;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Carries the bridge's cache of agents' versions and flags from one test's state directory to the next. Some CLIs take ten seconds to
 * answer a probe, so each is asked once in a JVM.
 */
final class KnownProbes {
    private static final Map<Path, String> FILES = new HashMap<>();

    private KnownProbes() {}

    static synchronized void copyInto(Path state) throws IOException {
        Path probes = Files.createDirectories(state.resolve("probes"));
        for (Map.Entry<Path, String> file : FILES.entrySet()) {
            Files.writeString(probes.resolve(file.getKey()), file.getValue());
        }
    }

    static synchronized void collectFrom(Path state) throws IOException {
        try (Stream<Path> files = Files.list(state.resolve("probes"))) {
            for (Path file : files.toList()) {
                FILES.put(file.getFileName(), Files.readString(file));
            }
        }
    }
}
