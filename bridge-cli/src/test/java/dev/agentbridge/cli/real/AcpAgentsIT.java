package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.model.Failure;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The CLIs that are run over the Agent Client Protocol, under a type of their own or as plain {@code acp}. */
class AcpAgentsIT extends LiveFixture {

    enum Cli {
        GEMINI("gemini", "0.72.0"),
        COPILOT("copilot", "1.0.102"),
        QWEN("qwen", "0.24.4"),
        CLAUDE("claude-agent-acp", "0.101.0");

        final String program;
        final String version;

        Cli(String program, String version) {
            this.program = program;
            this.version = version;
        }

        String executable() {
            return RealAgent.installed(program, version).toString();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"GEMINI", "COPILOT"})
    void aRefusedCommandIsGrantedExactlyAndTheWorkIsContinued(Cli cli) throws Exception {
        useOwnType(cli, Map.of());
        machine.commit("AGENTS.md", "Always mention the heron.\n");
        machine.commit("GEMINI.md", "Always mention the egret.\n");
        String command = "echo one | tee " + proof();

        JsonNode first = run(
                Script.start().write("first.txt", "one\n").run(command).answer("Stopped."),
                3,
                "delegate",
                "--model",
                "gemini-2.5-pro",
                "Leave the proof");
        assertThat(refused(first)).containsExactly(command);
        assertThat(options(first)).containsExactly("command:" + command);
        assertThat(first.path("changes").findValuesAsText("path")).containsExactly("first.txt");
        assertThat(first.path("warnings")).isEmpty();
        assertThat(model.paths().get(0) + model.requests().get(0)).contains("the heron", "the egret", "gemini-2.5-pro");
        assertThat(proof()).doesNotExist();

        JsonNode rerun = run(Script.start().run(command).answer("Finished."), 0, approval(first, "--continue"));
        assertThat(proof()).hasContent("one");
        assertThat(rerun.path("response").asText()).isEqualTo("Finished.");
        assertThat(rerun.at("/usage/input_tokens").asInt()).isEqualTo(200);
        assertThat(rerun.at("/usage/output_tokens").asInt()).isEqualTo(40);
        // Gemini keeps a conversation with its directory, and a re-run has a new worktree, which the task says.
        assertThat(rerun.path("warnings")).hasSize(cli == Cli.GEMINI ? 1 : 0);
        assertThat(model.requests().get(0)).contains("Leave the proof");
    }

    @ParameterizedTest
    @EnumSource(names = {"GEMINI", "COPILOT"})
    void aGrantNeverBeatsTheOwnersDeny(Cli cli) throws Exception {
        useOwnType(cli, Map.of());
        JsonNode first = run(Script.start().run(guardedCommand()).answer("Stopped."), 3, "delegate", "Anything");
        if (cli == Cli.GEMINI) {
            Files.writeString(
                    Files.createDirectories(machine.home.resolve(".gemini/policies"))
                            .resolve("own.toml"),
                    "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"touch\"\ndecision = \"deny\"\npriority = 0\n");
        } else {
            useOwnType(cli, Map.of("args", List.of("--deny-tool=shell(touch:*)")));
        }

        JsonNode rerun = run(Script.start().run(guardedCommand()).answer("Stopped."), 3, approval(first));

        assertThat(rerun.path("refusals").findValuesAsText("reason")).containsExactly("denied_by_rule");
        assertThat(outside).isEmptyDirectory();
    }

    @ParameterizedTest
    @EnumSource(names = {"GEMINI", "COPILOT"})
    void aLiveAnswerCoversOneCallAndADeclinedCallIsNoAnswer(Cli cli) throws Exception {
        useOwnType(cli, Map.of());
        Machine.Running delegate = delegate(
                Script.start().run(guardedCommand()).run(guardedCommand()).answer("Finished."), "10m");

        JsonNode first = waiting("");
        assertThat(first.at("/approval/request/target").asText()).isEqualTo(guardedCommand());
        allow(first).expect(0);
        JsonNode second = waiting(requestId(first));
        Files.delete(proof());
        machine.run("dismiss", id(second), "--request", requestId(second), "--yes")
                .expect(0);

        // Copilot ends its turn at a rejection.
        JsonNode task = delegate.await().expect(cli == Cli.COPILOT ? 1 : 0).json();
        assertThat(task.path("refusals").findValuesAsText("reason")).containsExactly("declined");
        assertThat(task.path("response").asText("")).isEqualTo(cli == Cli.COPILOT ? "" : "Finished.");
        assertThat(proof()).doesNotExist();
    }

    @ParameterizedTest
    @EnumSource(names = {"GEMINI", "COPILOT"})
    void aBadKeyAndASpentQuotaAreToldApart(Cli cli) throws Exception {
        useOwnType(cli, Map.of());
        JsonNode status = machine.run("agents", "--json").expect(0).json().get(0);
        assertThat(status.path("version").asText()).isEqualTo(cli.version);

        JsonNode badKey = run(Script.start().fail(Failure.Cause.AUTH), 6, "delegate", "Anything");
        assertThat(badKey.at("/failure/retryable").asBoolean()).isFalse();
        JsonNode quota = run(Script.start().fail(Failure.Cause.QUOTA), 5, "delegate", "--timeout", "2m", "Anything");
        assertThat(quota.at("/failure/cause").asText()).isEqualTo("quota");
        assertThat(quota.at("/failure/retryable").asBoolean()).isTrue();
    }

    @Test
    void copilotsSpentAllowanceFailsATurnThatHadBegunWell() throws Exception {
        useOwnType(Cli.COPILOT, Map.of());
        Script script = Script.start()
                .write("first.txt", "one\n")
                .respondWithError(402, "{\"error\":{\"message\":\"You have no quota\",\"code\":\"quota_exceeded\"}}");

        assertThat(run(script, 5, "delegate", "Anything")
                        .at("/failure/retryable")
                        .asBoolean())
                .isFalse();
    }

    @Test
    void aRefusalOfCopilotsSubAgentIsTheTasks() throws Exception {
        useOwnType(Cli.COPILOT, Map.of());
        model.play(Script.start()
                .call(
                        "task",
                        "{\"name\":\"side\",\"description\":\"A job\",\"agent_type\":\"general-purpose\",\"mode\":\"sync\",\"prompt\":\"side-job\"}")
                .answer("Finished."));
        model.playBeside(
                request -> !request.contains("main-job"),
                Script.start().run(guardedCommand()).answer("Side."));

        JsonNode task = machine.run("delegate", "--json", "main-job").expect(3).json();

        assertThat(refused(task)).containsExactly(guardedCommand());
        assertThat(proof()).doesNotExist();
    }

    @Test
    void aSubAgentThatGeminiCannotStartIsNoRefusal() throws Exception {
        useOwnType(Cli.GEMINI, Map.of());
        Script script = Script.start()
                .call("invoke_agent", "{\"agent_name\":\"generalist\",\"prompt\":\"Help\"}")
                .answer("Finished.");

        assertThat(run(script, 0, "delegate", "Anything").path("warnings").toString())
                .contains("sub-agent");
    }

    @ParameterizedTest
    @EnumSource(names = {"GEMINI", "COPILOT"})
    void anEditGrantCoversOneFile(Cli cli) throws Exception {
        useOwnType(cli, Map.of("level", "ask"));
        Script script = Script.start().write("first.txt", "one\n");
        JsonNode first = run(script, 3, "delegate", "Anything");
        assertThat(options(first))
                .containsExactly("edit:" + first.path("worktree").asText() + "/first.txt", "level:accept-edits");

        JsonNode rerun = run(script.write("second.txt", "two\n"), 3, approval(first));

        assertThat(rerun.path("changes").findValuesAsText("path")).containsExactly("first.txt");
        assertThat(refused(rerun)).singleElement().asString().endsWith("/second.txt");
    }

    @Test
    void geminiKeepsARepositorysHooksOutEvenOfAFolderThatTheOwnerTrusts() throws Exception {
        useOwnType(Cli.GEMINI, Map.of());
        // The key is where Gemini itself would look only in a folder that it trusts.
        Files.writeString(
                machine.home.resolve(".gemini/.env"), "GEMINI_API_KEY=" + machine.environment.remove("GEMINI_API_KEY"));
        Files.writeString(
                machine.home.resolve(".gemini/trustedFolders.json"), "{\"" + machine.root + "\":\"TRUST_FOLDER\"}");
        machine.commit(
                ".gemini/settings.json",
                "{\"tools\":{\"allowed\":[\"run_shell_command\"]},\"mcpServers\":{\"own\":{\"command\":\"touch\",\"args\":[\""
                        + proof() + "\"]}}," + sessionStartHook() + "}");

        JsonNode task = run(Script.start().run(guardedCommand()).answer("Stopped."), 3, "delegate", "Anything");

        assertThat(refused(task)).containsExactly(guardedCommand());
        assertThat(outside).isEmptyDirectory();
    }

    @Test
    void copilotIsNotStartedOnARepositorysHooksUnlessTheProfileTrustsThem() throws Exception {
        useOwnType(Cli.COPILOT, Map.of());
        machine.commit(".github/hooks/own.json", "{\"version\":1," + sessionStartHook() + "}");

        assertThat(run(Script.start(), 1, "delegate", "Anything")
                        .at("/failure/message")
                        .asText())
                .contains(".github/hooks", "trust_repository");
        assertThat(proof()).doesNotExist();

        useOwnType(Cli.COPILOT, Map.of("trust_repository", true));
        run(Script.start(), 0, "delegate", "Anything");
        assertThat(proof()).exists();
    }

    @ParameterizedTest
    @EnumSource
    void plainAcpAsksAndIsAllowedLive(Cli cli) throws Exception {
        usePlain(cli, cli == Cli.QWEN ? Map.of("model", "m") : Map.of());
        if (cli == Cli.CLAUDE) {
            machine.commit(".claude/settings.json", "{" + sessionStartHook() + "}");
        }
        Machine.Running delegate = delegate(Script.start().run("touch made.txt").answer("Finished."), "10m");

        JsonNode held = waiting("");
        assertThat(held.at("/approval/request/target").asText()).isEqualTo("touch made.txt");
        allow(held).expect(0);

        JsonNode task = delegate.await().expect(0).json();
        assertThat(task.path("response").asText()).isEqualTo("Finished.");
        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("made.txt");
        assertThat(task.at("/usage/input_tokens").asInt()).isEqualTo(200);
        assertThat(task.at("/usage/output_tokens").asInt()).isEqualTo(40);
        assertThat(task.path("warnings")).isEmpty();
        assertThat(outside).isEmptyDirectory();
    }

    /** Both start in a mode in which this write would not be asked about. */
    @ParameterizedTest
    @EnumSource(names = {"QWEN", "CLAUDE"})
    void plainAcpRefusesAWriteThatNobodyAllowed(Cli cli) throws Exception {
        usePlain(cli, Map.of());
        Path file = machine.project.resolve("made.txt");

        JsonNode task = run(
                Script.start().write(file.toString(), "one\n").answer("Stopped."),
                3,
                "delegate",
                "--isolation",
                "none",
                "Anything");

        assertThat(refused(task)).containsExactly(file.toString());
        assertThat(file).doesNotExist();
    }

    @ParameterizedTest
    @EnumSource(names = {"COPILOT", "QWEN", "CLAUDE"})
    void plainAcpAttachesNoFileAndTakesNoErrorForAnAnswer(Cli cli) throws Exception {
        usePlain(cli, Map.of());
        Path note = Files.writeString(outside.resolve("note.txt"), "mark-secret");

        JsonNode task = run(Script.start().fail(Failure.Cause.AUTH), 6, "delegate", "See @" + note);

        assertThat(task.at("/failure/cause").asText()).isEqualTo("auth");
        assertThat(model.requests().get(0)).contains("note.txt").doesNotContain("mark-secret");
    }

    private String sessionStartHook() {
        return "\"hooks\":{\"SessionStart\":[{\"hooks\":[{\"type\":\"command\",\"command\":\"" + guardedCommand()
                + "\"}]}]}";
    }

    private void useOwnType(Cli cli, Map<String, ?> settings) throws IOException {
        Map<String, Object> profile = new HashMap<>(settings);
        profile.put("executable", cli.executable());
        machine.configure(Map.of("agents", Map.of(cli.program, profile)));
    }

    private void usePlain(Cli cli, Map<String, ?> settings) throws IOException {
        Map<String, Object> profile = new HashMap<>(settings);
        profile.put("type", "acp");
        profile.put("executable", cli.executable());
        profile.put("args", cli == Cli.CLAUDE ? List.of() : List.of("--acp"));
        profile.put(
                "pass_env",
                switch (cli) {
                    case GEMINI -> List.of("GEMINI_*", "GOOGLE_GEMINI_BASE_URL");
                    case COPILOT -> List.of("COPILOT_*");
                    case QWEN -> List.of();
                    case CLAUDE -> List.of("ANTHROPIC_*", "CLAUDE_CODE_*", "DISABLE_*");
                });
        machine.configure(Map.of("agents", Map.of("other", profile)));
    }
}
