package dev.agentbridge.cli.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.agents.testkit.ScriptedModel;
import dev.agentbridge.cli.PagerAgent;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.PagerProject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real codex as the server's client, registered in the way that the manual gives. */
@Tag("real-agents")
class CodexClientIT {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern TASK_ID = Pattern.compile("\"id\\\\*\":\\\\*\"([\\w-]+)");

    private final List<JsonNode> toolOutputs = new CopyOnWriteArrayList<>();
    private HttpServer model;
    private PagerProject machine;

    @BeforeEach
    void start(@TempDir Path directory) throws Exception {
        machine = new PagerProject(directory);
        model = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        model.createContext("/v1/responses", this::respond);
        model.start();
    }

    @AfterEach
    void stop() {
        model.stop(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.163.0", "0.177.3"})
    void codexDelegatesAndReadsTheResult(String version) throws Exception {
        String printed = runCodex(version, documentedRegistration());

        assertThat(toolOutputs).as(printed).hasSize(2);
        assertThat(toolOutputs.get(1).toString())
                .contains("A command was refused, so I stopped.", "modified src/Pager.java");
        try (AgentBridge owner = machine.bridge().adapter(new PagerAgent()).open()) {
            assertThat(owner.approvals().pending()).extracting(Task::title).containsExactly("Fix the pager");
        }
    }

    @Test
    void withoutTheApprovalModeCodexRefusesToDelegate() throws Exception {
        runCodex("0.177.3", documentedRegistration().replaceAll("default_tools_approval_mode.*", ""));

        assertThat(toolOutputs.toString()).contains("approval").doesNotContainPattern(TASK_ID);
    }

    private String runCodex(String version, String registration) throws Exception {
        String codex = Path.of(System.getProperty("agents.dir"), "codex-" + version, "node_modules/.bin/codex")
                .toString();
        ProcessBuilder process =
                machine.process(List.of(codex, "exec", "--json", "--sandbox", "read-only", "Have the pager fixed"));
        process.environment().putAll(prepareHome());
        Files.writeString(config(), registration, StandardOpenOption.APPEND);
        return machine.run(process, 0);
    }

    private String documentedRegistration() throws IOException {
        String readme = Files.readString(Path.of("../docs/mcp-server.md"));
        int start = readme.indexOf("```toml") + "```toml".length();
        return readme.substring(start, readme.indexOf("```", start))
                .replace(
                        "/path/to/agent-bridge/bin/agent-bridge-mcp",
                        serverWithTheScriptedAgent().toString())
                .replace("/path/to/project", machine.project.toString());
    }

    private Path serverWithTheScriptedAgent() throws IOException {
        String command = PagerAgent.java(DelegationServer.class).stream()
                .map(SafeText::shellWord)
                .collect(joining(" "));
        Path script =
                Files.writeString(machine.root.resolve("agent-bridge-mcp"), "#!/bin/sh\nexec " + command + " \"$@\"\n");
        return Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    }

    /** The test kit's offline home, pointed at this test's model, which can call an MCP tool. */
    private Map<String, String> prepareHome() throws IOException {
        try (ScriptedModel standIn = ScriptedModel.start()) {
            Map<String, String> environment = standIn.prepareHome(machine.home);
            Files.writeString(
                    config(),
                    Files.readString(config())
                            .replace(
                                    standIn.address().toString(),
                                    "http://127.0.0.1:" + model.getAddress().getPort()));
            return environment;
        }
    }

    private Path config() {
        return machine.home.resolve(".codex/config.toml");
    }

    /** Delegates, waits for the task that this started, and answers. */
    private void respond(HttpExchange exchange) throws IOException {
        try (exchange) {
            JsonNode request = JSON.readTree(exchange.getRequestBody());
            request.path("input")
                    .valueStream()
                    .filter(item -> item.path("type").asText().equals("function_call_output"))
                    .skip(toolOutputs.size())
                    .forEach(item -> toolOutputs.add(item.path("output")));
            Matcher id = TASK_ID.matcher(toolOutputs.toString());
            Map<String, Object> item = toolOutputs.isEmpty()
                    ? call("delegate", Map.of("task", "Fix the pager"))
                    : toolOutputs.size() == 1 && id.find()
                            ? call("wait", Map.of("id", id.group(1)))
                            : Map.of(
                                    "type",
                                    "message",
                                    "role",
                                    "assistant",
                                    "content",
                                    List.of(Map.of("type", "output_text", "text", "Done.")));
            exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody()
                    .write("""
                    event: response.output_item.done
                    data: {"type":"response.output_item.done","item":%s}

                    event: response.completed
                    data: {"type":"response.completed","response":{"id":"r"}}

                    """.formatted(JSON.writeValueAsString(item)).getBytes(UTF_8));
        }
    }

    private static Map<String, Object> call(String tool, Map<String, String> arguments) throws IOException {
        return Map.of(
                "type",
                "function_call",
                "call_id",
                tool,
                "namespace",
                "mcp__agent_bridge",
                "name",
                tool,
                "arguments",
                JSON.writeValueAsString(arguments));
    }
}
