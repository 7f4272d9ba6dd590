package dev.agentbridge.cli.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.Rerun;
import dev.agentbridge.cli.PagerAgent;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.PagerProject;
import dev.agentbridge.testing.Polling;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The server as a process of its own, with the owner at another bridge on the same state directory. */
@NeedsSh
class DelegationServerTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    private static PagerProject machine;
    private static AgentBridge owner;
    private static McpSyncClient client;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        machine = new PagerProject(directory);
        owner = machine.bridge().adapter(new PagerAgent()).open();
        List<String> command = PagerAgent.java(DelegationServer.class, machine.project.toString());
        ServerParameters server = ServerParameters.builder(command.get(0))
                .args(command.subList(1, command.size()))
                .env(machine.environment)
                .build();
        StdioClientTransport transport = new StdioClientTransport(server, McpJsonDefaults.getMapper()) {
            @Override
            protected ProcessBuilder getProcessBuilder() {
                return machine.process(command);
            }
        };
        client = McpClient.sync(transport)
                .requestTimeout(Polling.PATIENCE)
                .initializationTimeout(Polling.PATIENCE)
                .build();
        client.initialize();
    }

    @AfterAll
    static void stop() {
        client.closeGracefully();
        owner.close();
    }

    @Test
    void offersExactlyTheseToolsAndArguments() {
        assertThat(client.listTools().tools())
                .extracting(
                        Tool::name,
                        tool -> ((Map<?, ?>) tool.inputSchema().get("properties")).keySet(),
                        tool -> tool.annotations().readOnlyHint())
                .containsExactlyInAnyOrder(
                        tuple("list_agents", Set.of(), true),
                        tuple(
                                "delegate",
                                Set.of(
                                        "task",
                                        "agent",
                                        "workspace",
                                        "context",
                                        "criteria",
                                        "include_uncommitted",
                                        "repair",
                                        "schema"),
                                false),
                        tuple(
                                "follow_up",
                                Set.of("id", "task", "agent", "context", "criteria", "continue", "repair", "schema"),
                                false),
                        tuple("run_plan", Set.of("name", "workspace", "steps", "seconds"), false),
                        tuple("wait", Set.of("id", "seconds"), true),
                        tuple("read_result", Set.of("id"), true),
                        tuple("cancel", Set.of("id"), false));
    }

    @Test
    void listsTheAgents() throws IOException {
        assertThat(call("list_agents", Map.of()).findValuesAsText("name")).contains("scripted", "codex");
    }

    @Test
    void aResultTellsOfARefusalAndNotOfItsOptions() throws Exception {
        JsonNode result = finished(delegate("Fix the pager"));

        assertThat(result.fieldNames())
                .toIterable()
                .containsExactlyInAnyOrder(
                        "id",
                        "agent",
                        "status",
                        "finished",
                        "verdict",
                        "concerns",
                        "failure",
                        "response",
                        "needs_owner",
                        "rerun_id",
                        "refusals",
                        "changes",
                        "out_of_scope",
                        "conflicts",
                        "repairs",
                        "verify",
                        "answer");
        assertThat(result.path("verdict").asText()).isEqualTo("needs_approval");
        assertThat(result.path("needs_owner").asBoolean()).isTrue();
        assertThat(result.path("refusals")).extracting(JsonNode::asText).containsExactly("command ./mvnw -q test");
        assertThat(result.path("changes")).extracting(JsonNode::asText).containsExactly("modified src/Pager.java");
        assertThat(owner.tasks()
                        .get(result.path("id").asText())
                        .approval()
                        .orElseThrow()
                        .options())
                .isNotEmpty()
                .allSatisfy(option -> assertThat(result.toString())
                        .doesNotContain(option.grant().toString(), option.exposes()));
        assertThat(machine.pager()).isEqualTo(PagerProject.BROKEN);
    }

    @Test
    void theOwnersRerunCanBeReadButNotCanceled() throws Exception {
        String id = finished(delegate("Fix the pager")).path("id").asText();
        owner.approvals().approve(id, Rerun.with(Grant.command("./mvnw -q test")));

        String rerun = call("read_result", Map.of("id", id)).path("rerun_id").asText();

        assertThat(finished(rerun).path("response").asText()).isEqualTo("Fixed the pager.");
        assertThat(error("cancel", Map.of("id", rerun))).contains("no such task");
    }

    @Test
    void aPlanStopsForTheOwnerGoesOnAfterTheirApprovalAndAppliesNothing() throws Exception {
        Map<String, Object> plan =
                Map.of("name", "fix", "steps", List.of(Map.of("id", "pager", "task", "Fix the pager")));
        JsonNode refused = planned(plan).at("/steps/0");
        assertThat(refused.path("state").asText()).isEqualTo("needs_approval");
        assertThat(refused.toString()).doesNotContain("command:./mvnw");

        Task rerun =
                owner.approvals().approve(refused.at("/task/id").asText(), Rerun.with(Grant.command("./mvnw -q test")));

        assertThat(planned(plan).path("result_id").asText()).isEqualTo(rerun.id());
        assertThat(error("cancel", Map.of("id", rerun.id()))).contains("no such task");
        assertThat(machine.pager()).isEqualTo(PagerProject.BROKEN);
    }

    @Test
    void aFollowUpIsRepairedUnderTheWorkspacesVerifyCommandAndGivesATypedAnswer() throws Exception {
        Path workspace = Files.createDirectory(machine.project.resolve("checked"));
        machine.configure(Map.of(
                "default_agent",
                "scripted",
                "workspaces",
                Map.of(workspace.toString(), Map.of("verify", "test -f mended"))));
        JsonNode first = finished(call("delegate", Map.of("task", "Count the pages", "workspace", "checked"))
                .path("id")
                .asText());
        assertThat(first.at("/verify/passed").asBoolean(true)).isFalse();

        Map<String, Object> schema = Map.of("type", "object", "required", List.of("pages"));
        JsonNode second = finished(call(
                        "follow_up",
                        Map.of("id", first.path("id").asText(), "task", "Go on", "repair", 1, "schema", schema))
                .path("id")
                .asText());

        assertThat(second.at("/verify/passed").asBoolean()).isTrue();
        assertThat(second.path("repairs").asInt()).isEqualTo(1);
        assertThat(second.at("/answer/pages").asInt()).isEqualTo(3);
        assertThat(second.path("changes"))
                .extracting(JsonNode::asText)
                .containsExactly("added checked/counted", "added checked/mended");
        assertThat(workspace).isEmptyDirectory();
    }

    @Test
    void aPlanTakesNoVerifyCommandAndNoUnknownStep() {
        assertThat(error(
                        "run_plan",
                        Map.of("name", "p", "steps", List.of(Map.of("id", "a", "task", "Fix", "verify", "true")))))
                .contains("verify");
        assertThat(error(
                        "run_plan",
                        Map.of("name", "p", "steps", List.of(Map.of("id", "a", "task", "Fix", "after", List.of("b"))))))
                .contains("there is no step");
    }

    @Test
    void aWaitRunsOutAndACancelStopsTheTask() throws Exception {
        String id = delegate("Take your time");

        assertThat(call("wait", Map.of("id", id, "seconds", 0)).path("finished").asBoolean())
                .isFalse();
        assertThat(call("cancel", Map.of("id", id)).path("status").asText()).isEqualTo("canceled");
    }

    @Test
    void theOwnersOwnTasksAreOutOfReach() throws Exception {
        String id = owner.tasks().run(machine.request("Fix the pager").build()).id();

        assertThat(List.of("wait", "read_result", "cancel"))
                .allSatisfy(tool -> assertThat(error(tool, Map.of("id", id))).contains("no such task"));
        assertThat(error("follow_up", Map.of("id", id, "task", "Go on"))).contains("no such task");
    }

    @Test
    void aWorkspaceOutsideThoseItWasStartedWithIsRefused() throws Exception {
        Path other = new PagerProject(machine.root.resolve("project-next-door")).project;
        Files.createSymbolicLink(machine.project.resolve("link"), other);

        assertThat(List.of(other.toString(), "../project-next-door/project", "link", "missing", "nul\0"))
                .allSatisfy(workspace -> assertThat(
                                error("delegate", Map.of("task", "Fix the pager", "workspace", workspace)))
                        .isEqualTo("the workspace must be a directory in " + machine.project));
    }

    @ParameterizedTest
    @ValueSource(strings = {"verify", "owns", "isolation", "grants", "from"})
    void anArgumentThatWouldBeAPermissionIsRefused(String argument) {
        int before = owner.tasks().list().size();

        assertThat(error("delegate", Map.of("task", "Fix the pager", argument, "true")))
                .contains(argument);
        assertThat(owner.tasks().list()).hasSize(before);
    }

    @Test
    void itOutlastsLinesThatAreNoMessageAndWhenItsClientLeavesItCancelsItsTasksAndExits() throws Exception {
        Process server =
                machine.process(PagerAgent.java(DelegationServer.class, ".")).start();
        try {
            try (Writer requests = server.outputWriter(UTF_8)) {
                requests.write("\n \r\nnot\rJSON\n[1]\nnull\n{}\n" + "x".repeat(17 << 20) + "\n");
                requests.write("""
                        {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
                        {"jsonrpc":"2.0","method":"notifications/initialized"}
                        {"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"delegate","arguments":{"task":"Take your time alone"}}}
                        """);
                requests.flush();
                Polling.eventually(
                        "a running task", () -> leftAlone().filter(task -> task.status() == TaskStatus.RUNNING));
            }

            assertThat(server.onExit()).succeedsWithin(Polling.PATIENCE).returns(0, Process::exitValue);
            assertThat(leftAlone().map(Task::status)).contains(TaskStatus.CANCELED);
            assertThat(server.inputReader(UTF_8)
                            .lines()
                            .limit(5)
                            .map(line -> line.replaceAll(".*\"code\":(-\\d+).*", "$1")))
                    .containsExactly("-32700", "-32700", "-32600", "-32600", "-32600");
        } finally {
            server.destroyForcibly();
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void whenItsAnswersCannotBeWrittenItSaysSoAndExits() throws Exception {
        Process server = machine.process(PagerAgent.java(DelegationServer.class, "."))
                .redirectOutput(new File("/dev/full"))
                .start();
        try (Writer requests = server.outputWriter(UTF_8)) {
            requests.write("""
                    {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
                    """);
            requests.flush();

            assertThat(server.onExit()).succeedsWithin(Polling.PATIENCE).returns(1, Process::exitValue);
            assertThat(server.getErrorStream()).asString(UTF_8).contains("cannot write to the client");
        } finally {
            server.destroyForcibly();
        }
    }

    @Test
    void doesNotStartWithoutAWorkspace() throws Exception {
        assertThat(machine.run(machine.process(PagerAgent.java(DelegationServer.class)), 2))
                .contains("name the directories");
    }

    private static Optional<Task> leftAlone() {
        return owner.tasks().list().stream()
                .filter(task -> task.title().endsWith("alone"))
                .findFirst();
    }

    private static String delegate(String task) throws IOException {
        return call("delegate", Map.of("task", task)).path("id").asText();
    }

    private static JsonNode planned(Map<String, Object> plan) throws Exception {
        return Polling.eventually(
                "the end of the plan",
                () -> Optional.of(call("run_plan", plan))
                        .filter(status -> status.path("finished").asBoolean()));
    }

    private static JsonNode finished(String id) throws Exception {
        return Polling.eventually(
                "the end of task " + id,
                () -> Optional.of(call("wait", Map.of("id", id)))
                        .filter(task -> task.path("finished").asBoolean()));
    }

    private static JsonNode call(String tool, Map<String, Object> arguments) throws IOException {
        return JSON.readTree(text(tool, arguments, false));
    }

    private static String error(String tool, Map<String, Object> arguments) {
        return text(tool, arguments, true);
    }

    private static String text(String tool, Map<String, Object> arguments, boolean isError) {
        CallToolResult result = client.callTool(
                CallToolRequest.builder(tool).arguments(arguments).build());
        assertThat(result.isError()).as("whether this is an error: %s", result).isEqualTo(isError);
        return ((TextContent) result.content().get(0)).text();
    }
}
