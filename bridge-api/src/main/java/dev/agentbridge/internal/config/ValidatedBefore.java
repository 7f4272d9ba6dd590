package dev.agentbridge.internal.config;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.support.Digests;
import dev.agentbridge.internal.support.Log;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Remembers the last configuration that the validator passed, since loading the validator takes longer than the rest of a command. Thread-safe. */
record ValidatedBefore(StateDirectory state) {

    boolean has(JsonNode configuration) {
        return Files.isReadable(file()) && Disk.read(file()).equals(Optional.of(digest(configuration)));
    }

    void note(JsonNode configuration) {
        try {
            if (Files.isDirectory(state.root())) {
                Disk.replace(file(), digest(configuration));
            }
        } catch (IOException e) {
            Log.failure("noting that the configuration is valid", e);
        }
    }

    private Path file() {
        return state.probes().resolve("configuration");
    }

    /** Another release may have other constraints, and lies in another place. */
    private static String digest(JsonNode configuration) {
        return Digests.of(ValidatedBefore.class.getResource("ValidatedBefore.class") + Json.write(configuration));
    }
}
