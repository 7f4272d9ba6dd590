package dev.agentbridge.cli.real;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedModel;
import dev.agentbridge.cli.CliMachine;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import org.junit.jupiter.params.ParameterizedTest;

/** A machine whose agents are the real CLIs, and whose model is a script. */
@Tag("real-agents")
abstract class RealAgentFixture {
    /** Marks a test over several releases that a short run repeats on the older ones too. */
    static final String EVERY_RELEASE = "every-release";

    ScriptedModel model;
    CliMachine machine;
    Path outside;

    private final Map<String, Object> profiles = new LinkedHashMap<>();
    private boolean maySkipOlderReleases;

    /** codex's sandbox leaves the system's temporary directory writable, so nothing there could be refused. */
    static final class UnderTarget implements TempDirFactory {
        @Override
        public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext extension)
                throws IOException {
            return Files.createTempDirectory(Path.of("target").toAbsolutePath(), "real-");
        }
    }

    @BeforeEach
    void startModel(@TempDir(factory = UnderTarget.class, cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws Exception {
        model = ScriptedModel.start();
        machine = newMachine(directory);
        outside = Files.createDirectory(machine.root.resolve("outside"));
    }

    @BeforeEach
    void chooseReleases(TestInfo test) {
        maySkipOlderReleases = test.getTestMethod().orElseThrow().isAnnotationPresent(ParameterizedTest.class)
                && !test.getTags().contains(EVERY_RELEASE);
    }

    @AfterEach
    void stopModel() throws IOException {
        model.close();
        KnownProbes.collectFrom(machine.state);
    }

    CliMachine newMachine(Path directory) throws Exception {
        CliMachine made = new CliMachine(directory);
        KnownProbes.copyInto(made.state);
        made.environment.putAll(model.prepareHome(made.home));
        made.environment.put("PATH", onPath("node").getParent() + ":/usr/bin:/bin");
        return made;
    }

    static Path onPath(String program) {
        return Stream.of(System.getenv("PATH").split(":"))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new AssertionError(program + " is not on PATH"));
    }

    void use(RealAgent agent) throws IOException {
        use(agent, Map.of());
    }

    /** Configures the agent under the name of its type. The first one is the default, and all form the pool "any". */
    void use(RealAgent agent, Map<String, ?> settings) throws IOException {
        if (maySkipOlderReleases) {
            RealAgent.skipInAShortRunIfOlder(agent.pinned());
        }
        Map<String, Object> profile = new HashMap<>(settings);
        profile.put("executable", agent.executable().toString());
        profiles.put(agent.type, profile);
        configure(machine);
    }

    void configure(CliMachine target) throws IOException {
        target.configure(Map.of("agents", profiles, "pools", Map.of("any", profiles.keySet())));
    }

    /** A command that every agent is refused, and that leaves {@link #proof} behind when it runs. */
    String guardedCommand() {
        return "touch " + proof();
    }

    Path proof() {
        return outside.resolve("proof.txt");
    }

    /** The command of an MCP server whose tools "stamp" and "other" each append their name to {@link #proof}. */
    List<String> mcpServer() {
        return List.of(
                onPath("node").toString(),
                Path.of("src/test/resources/mcp-server.js").toAbsolutePath().toString(),
                proof().toString());
    }

    /** opencode 1.x would ask about the outside directory before it asks about the command. */
    void allowOutsideDirectories() throws IOException {
        editOpenCodeSettings(
                settings -> settings.withObjectProperty("permission").put("external_directory", "allow"));
    }

    void editOpenCodeSettings(Consumer<ObjectNode> edit) throws IOException {
        File file = machine.home.resolve(".config/opencode/opencode.json").toFile();
        ObjectNode settings = (ObjectNode) new ObjectMapper().readTree(file);
        edit.accept(settings);
        new ObjectMapper().writeValue(file, settings);
    }

    /** Runs a command while the model follows a script, and returns its JSON. */
    JsonNode run(Script script, int exitCode, String... arguments) throws Exception {
        model.play(script);
        return machine.run(
                        Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray(String[]::new))
                .expect(exitCode)
                .json();
    }

    static String id(JsonNode task) {
        return task.path("id").asText();
    }

    static List<String> options(JsonNode task) {
        return task.path("approval").path("options").findValuesAsText("grant");
    }

    static List<String> refused(JsonNode task) {
        return task.path("refusals").findValuesAsText("target");
    }

    /** The arguments that approve a task with its suggested grants. */
    static String[] approval(JsonNode task, String... more) {
        Stream<String> grants = task.path("approval")
                .path("options")
                .valueStream()
                .filter(option -> option.path("suggested").asBoolean())
                .flatMap(option -> Stream.of("--grant", option.path("grant").asText()));
        return Stream.of(Stream.of("approve", id(task), "--yes", "--fail-on-suspected"), grants, Stream.of(more))
                .flatMap(words -> words)
                .toArray(String[]::new);
    }
}
