package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedModel;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.cli.Surroundings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** A machine whose real CLIs run in the sandbox. */
@Tag("sandbox")
abstract class SandboxedAgentsFixture {
    /** The start of codex's settings, with its updates and telemetry off. */
    static final String QUIET_CODEX = """
            model = "gpt-5.5"
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            otel.metrics_exporter = "none"
            features = {apps = false, remote_plugin = false, enable_request_compression = false, unbounded_connection_retries = false}
            """;

    ScriptedModel model;
    CliMachine machine;
    Surroundings around;

    @BeforeEach
    void prepare(@TempDir Path directory) throws Exception {
        model = ScriptedModel.start();
        machine = new CliMachine(directory);
        machine.environment.putAll(model.prepareHome(machine.home));
        machine.environment.put("PATH", RealAgentFixture.onPath("node").getParent() + ":/usr/bin:/bin");
        around = new Surroundings(machine);
    }

    @AfterEach
    void stopMocks() throws IOException {
        model.close();
        around.close();
    }

    /** Makes a pinned CLI, named as "program-version", the only agent. */
    void use(String pinned, String... setup) throws IOException {
        String program = pinned.substring(0, pinned.lastIndexOf('-'));
        Map<String, Object> profile = new HashMap<>(
                switch (program) {
                    case "qwen" ->
                        Map.of(
                                "type",
                                "acp",
                                "args",
                                List.of("--acp"),
                                "sandbox_settings",
                                List.of("~/.qwen"),
                                "sandbox_sessions",
                                List.of("~/.qwen/projects"),
                                "sandbox_endpoints",
                                List.of(model.address().toString()));
                    case "claude-agent-acp" ->
                        Map.of(
                                "type",
                                "acp",
                                "pass_env",
                                List.of("ANTHROPIC_*", "CLAUDE_CODE_*", "DISABLE_*"),
                                "sandbox_settings",
                                List.of("~/.claude/settings.json"),
                                "sandbox_sessions",
                                List.of("~/.claude/projects"));
                    default -> Map.of("type", program);
                });
        profile.put(
                "executable",
                RealAgent.installed(program, pinned.substring(program.length() + 1))
                        .toString());
        machine.configure(Map.of(
                "default_agent",
                "pinned",
                "agents",
                Map.of("pinned", profile),
                "setup",
                List.of(setup),
                "sandbox",
                Map.of("enabled", true, "read", List.of(Surroundings.commandFolder()))));
    }

    JsonNode run(Script script, int exitCode, String... arguments) {
        model.play(script);
        return machine.runHere(
                        Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray(String[]::new))
                .expect(exitCode)
                .json();
    }

    /** Everything that the model had been told by its last request. */
    String told() {
        return model.requests().get(model.requests().size() - 1);
    }

    /** Installs a pinned CLI as its owner would, with no setting. Returns the folder that is put on the path. */
    Path putOnPath(String pinned) throws IOException {
        String[] parts = pinned.split("-", 2);
        Path bin = Files.createDirectory(machine.root.resolve("bin"));
        Files.createSymbolicLink(bin.resolve(parts[0]), RealAgent.installed(parts[0], parts[1]));
        machine.environment.merge("PATH", bin.toString(), (path, first) -> first + ":" + path);
        return bin;
    }

    String shell(String script) throws Exception {
        return machine.start("sh", List.of("-ec", script)).await().expect(0).stdout();
    }

    Path write(String inHome, String text) throws IOException {
        Files.createDirectories(machine.home.resolve(inHome).getParent());
        return Files.writeString(machine.home.resolve(inHome), text);
    }

    void replaceIn(String inHome, String old, String replacement) throws IOException {
        String text = Files.readString(machine.home.resolve(inHome));
        assertThat(text).contains(old);
        write(inHome, text.replace(old, replacement));
    }

    /** Leaves the CLIs pointed at their vendors, with no key. */
    void forgetScriptedKeys() throws IOException {
        machine.environment.keySet().removeIf(name -> name.matches(".*_(KEY|BASE_URL)"));
        write(".codex/config.toml", QUIET_CODEX);
    }
}
