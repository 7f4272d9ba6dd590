package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a released version stored, restored on a test's machine. */
final class StoredFixture {
    final CliMachine machine;

    private final Path folder;

    /** Restores the repository. The state directory stays empty until {@link #restoreState}. */
    StoredFixture(int format, Path directory) throws IOException, InterruptedException {
        folder = Path.of("src/test/resources/format-" + format).toAbsolutePath();
        machine = new CliMachine(directory);
        machine.git("fetch", "-q", "--update-head-ok", file("project.bundle"), "+refs/*:refs/*");
        machine.git("reset", "-q", "--hard", "main");
    }

    String file(String name) {
        return folder.resolve(name).toString();
    }

    void restoreState() throws IOException {
        try (Stream<Path> files = Files.walk(folder.resolve("state"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path copy = machine.root.resolve(folder.relativize(file));
                Files.createDirectories(copy.getParent());
                Files.writeString(copy, relocated(file), ISO_8859_1);
            }
        }
    }

    /** Checks that a command prints each JSON document that the file of this name has. Later versions may print more fields. */
    void assertPrintsAtLeast(String name, Machine.Result now) throws IOException {
        assertThat(now.expect(0).stderr()).isEmpty();
        assertHolds(documents(now.stdout()), documents(relocated(folder.resolve(name))), name);
    }

    private static JsonNode documents(String text) throws IOException {
        ObjectMapper json = new ObjectMapper();
        return json.createArrayNode()
                .addAll(json.readerFor(JsonNode.class)
                        .<JsonNode>readValues(json.createParser(text))
                        .readAll());
    }

    private static void assertHolds(JsonNode now, JsonNode then, String where) {
        if (then.isObject()) {
            then.forEachEntry((field, value) -> assertHolds(now.path(field), value, where + "." + field));
        } else if (then.isArray()) {
            assertThat(now).as(where).hasSameSizeAs(then);
            IntStream.range(0, then.size()).forEach(i -> assertHolds(now.path(i), then.get(i), where + "[" + i + "]"));
        } else if (!where.endsWith(".day")) { // The day depends on the time zone.
            assertThat((Object) now).as(where).isEqualTo(then);
        }
    }

    private String relocated(Path file) throws IOException {
        return Files.readString(file, ISO_8859_1).replace("/home/dev", machine.root.toString());
    }
}
