package dev.agentbridge.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The built-in adapters show that the exported API is enough for anyone's adapter. */
class OutsideAdapterTest {
    @Test
    void noSourceNamesAnInternalPackageOfTheCore() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("src"))) {
            assertThat(files.filter(file -> file.toString().endsWith(".java")))
                    .isNotEmpty()
                    .allSatisfy(file ->
                            assertThat(file).content(UTF_8).doesNotContainPattern("dev\\.agentbridge\\.internal\\b"));
        }
    }
}
