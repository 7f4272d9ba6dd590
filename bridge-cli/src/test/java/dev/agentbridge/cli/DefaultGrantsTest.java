package dev.agentbridge.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the owner gives without choosing, when an adapter suggests too much. */
@NeedsSh
class DefaultGrantsTest {
    private CliMachine machine;
    private Script script = Script.start().run("grep x --include=*.java").answer("Finished.");
    private List<GrantOption> offered = List.of(wideAndSuggested("shell"));

    @BeforeEach
    void makeMachine(@TempDir Path directory) throws Exception {
        machine = new CliMachine(directory);
        machine.configure(Map.of("default_agent", "scripted"));
    }

    @Test
    void aWideOptionIsNotSuggestedPastedPickedOrGivenByYes() {
        offered = List.of(wideAndSuggested("command:sh"), wideAndSuggested("level:accept-edits"));
        JsonNode task = run("delegate", "Search", "--json").expect(3).json();
        String id = task.path("id").asText();

        assertThat(task.findValuesAsText("suggested")).containsExactly("false", "false");
        assertThat(run("approvals").stdout()).contains("agent-bridge approve " + Commands.shortId(id) + "\n");
        assertThat(run("approve", id, "--yes").expect(2).stderr()).contains("name what to grant");
        assertThat(type("\n", "approve", id).expect(130).stderr())
                .contains("Which options? Give numbers")
                .doesNotContain("Re-run with");
    }

    @Test
    void aWideGrantThatWasGivenIsOfferedAgainButNotSuggested() {
        String id =
                run("delegate", "Search", "--json").expect(3).json().path("id").asText();
        offered = List.of(GrantOption.of(Grant.command("make"), "this command").withSuggested(true));

        assertThat(run("approve", id, "--grant", "shell", "--yes").expect(3).stdout())
                .contains("shell (wide)", "--grant command:make --yes")
                .doesNotContain("--grant shell");
    }

    @Test
    void theLineForAWideRequestAsksFirst() throws Exception {
        // A request with a masked part is wide.
        script = Script.start().run("login ghp_" + "x".repeat(30)).answer("Finished.");
        try (AgentBridge bridge = withAgent(machine.bridge()).open()) {
            TaskHandle handle = bridge.tasks()
                    .submit(TaskRequest.builder("Sign in")
                            .workspace(machine.project)
                            .waitForApproval(Duration.ofMinutes(10))
                            .build());
            String id = Commands.shortId(handle.id());
            String request = Polling.eventually(
                    "the request",
                    () -> bridge.tasks()
                            .get(id)
                            .approval()
                            .flatMap(Approval::request)
                            .map(HeldRequest::id));

            assertThat(run("approvals").stdout())
                    .contains("agent-bridge approve " + id + " --request " + request + "\n");
            assertThat(run("approve", id, "--request", request, "--yes")
                            .expect(2)
                            .stderr())
                    .contains("\"once\" (wide)");
            assertThat(type("y\n", "approve", id, "--request", request)
                            .expect(0)
                            .stderr())
                    .contains("(wide)", "Allow this one call?");
            assertThat(handle.await().refusals()).isEmpty();
        }
    }

    @Test
    void anImportLeavesEveryDirectoryToTheOwner() throws Exception {
        Grant directory = Grant.directory(Files.createDirectory(machine.root.resolve("on-both-machines")));
        offered = List.of(GrantOption.of(directory, "writing in it").withSuggested(true));
        JsonNode exported = run("delegate", "Search", "--json").expect(3).json();
        String id = exported.path("id").asText();
        assertThat(exported.findValuesAsText("suggested")).containsExactly("true");
        run("export", id, "--output", "../task.zip").expect(0);
        machine.environment.put(
                "AGENT_BRIDGE_HOME", machine.root.resolve("other-state").toString());

        assertThat(run("import", "../task.zip").expect(0).stdout()).doesNotContain("on-both-machines", "--grant");
        assertThat(run("show", id, "--markdown").stdout())
                .contains("dir:<absolute path> opens writing in a directory that you name");

        script = Script.start().answer("Finished.");
        assertThat(run("approve", id, "--grant", directory.toString(), "--yes", "--json")
                        .expect(0)
                        .json()
                        .at("/grants/0")
                        .asText())
                .isEqualTo(directory.toString());
    }

    private static GrantOption wideAndSuggested(String grant) {
        return GrantOption.of(Grant.parse(grant), "any command")
                .withSuggested(true)
                .withWide(true);
    }

    private Machine.Result run(String... arguments) {
        return machine.runHere(Terminal.Kind.PLAIN, "", this::withAgent, arguments);
    }

    private Machine.Result type(String typed, String... arguments) {
        return machine.runHere(Terminal.Kind.INTERACTIVE, typed, this::withAgent, arguments);
    }

    private AgentBridge.Builder withAgent(AgentBridge.Builder builder) {
        ScriptedAgent scripted = ScriptedAgent.choosing(run -> script);
        return builder.adapter(new AgentAdapter() {
            @Override
            public AgentDescriptor describe() {
                return AgentDescriptor.builder("scripted")
                        .executable(scripted.describe().executable().orElseThrow())
                        .grantKinds(List.of(Grant.COMMAND, Grant.DIR, Grant.LEVEL, "shell"))
                        .build();
            }

            @Override
            public Launch launch(RunContext run) {
                return scripted.launch(run);
            }

            @Override
            public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
                return offered;
            }
        });
    }
}
