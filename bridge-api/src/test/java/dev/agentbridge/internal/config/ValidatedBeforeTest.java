package dev.agentbridge.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.store.StateDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ValidatedBeforeTest {
    @Test
    void aPassCoversOnlyTheConfigurationThatPassed(@TempDir Path state) throws IOException {
        Path file = state.resolve("config.json");
        Supplier<Config> inANewProcess = () -> new ConfigSource(
                        file, true, new StateDirectory(state), List.of(), List.of(), null, Map.of(), Map.of())
                .current();
        Files.writeString(file, "{\"max_parallel\": 2}");
        assertThat(inANewProcess.get().maxParallel()).isEqualTo(2);

        assertThat(new ValidatedBefore(new StateDirectory(state))
                        .has(Json.read("{\"max_parallel\": 2, \"agents\": {}, \"rules\": []}")))
                .isTrue();
        assertThat(inANewProcess.get().maxParallel()).isEqualTo(2);

        Files.writeString(file, "{\"max_parallel\": 0}");
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(inANewProcess::get).hasMessageContaining("max_parallel must be");
        }
    }
}
