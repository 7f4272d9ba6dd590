package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A deny holds on each real CLI, whatever would allow the call, and its reason reaches the model. An allow opens only what it may. */
@Tag(RealAgentFixture.EVERY_RELEASE)
class DenyRulesIT extends RulesFixture {
    @ParameterizedTest
    @ValueSource(strings = {"opencode-1.19.5", "opencode-2.2.5", "claude-2.1.358", "gemini-0.72.0", "copilot-1.0.102"})
    void theAgentHearsWhyAndTakesAnotherWay(String pinned) throws Exception {
        use(pinned, List.of(Map.of("allow", "command:git *"), NO_PUSH, Map.of("deny", "edit:**/*.lock")));
        Files.writeString(
                Files.createDirectories(machine.home.resolve(".claude")).resolve("settings.json"),
                "{\"permissions\":{\"allow\":[\"Bash(git:*)\"]}}");

        JsonNode task = delegate(
                Script.start()
                        .run("git push . HEAD:refs/heads/pushed")
                        .write("deps.lock", "no\n")
                        .write("other.txt", "yes\n")
                        .answer("Done."),
                0);

        assertThat(task.path("refusals").findValuesAsText("reason"))
                .containsExactly("denied_by_rule", "denied_by_rule");
        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("other.txt");
        assertThat(task.path("warnings")).isEmpty();
        assertThat(machine.git("branch", "--list", "pushed")).isEmpty();
        assertThat(told()).contains("The heron pushes by hand.");
        if (!pinned.startsWith("opencode-1")) {
            assertThat(task.at("/usage/input_tokens").asInt())
                    .isEqualTo(100 * model.requests().size());
        }
    }

    @ParameterizedTest
    @CsvSource({"opencode-1.19.5, read, filePath", "opencode-2.2.5, read, path", "claude-2.1.358, Read, file_path"})
    void aDeniedFileIsNotReadAndOthersStillAre(String pinned, String tool, String field) throws Exception {
        use(pinned, List.of(Map.of("deny", "read:private")));
        machine.commit("private/notes.txt", "the egret\n");
        Script script = Script.start();
        for (String file : List.of("README.md", "private/notes.txt")) {
            script = script.call(tool, "{\"" + field + "\":\"" + machine.project.resolve(file) + "\"}");
        }

        JsonNode task = run(script.answer("Done."), 0, "delegate", "--isolation", "none", "Anything");

        assertThat(task.path("refusals").findValuesAsText("reason")).containsExactly("denied_by_rule");
        assertThat(told()).contains("A project.").doesNotContain("the egret");
    }

    @ParameterizedTest
    @CsvSource({"opencode-1.19.5, read, filePath", "claude-2.1.358, Read, file_path", "copilot-1.0.102, view, path"})
    void whatIsAllowedOutsideTheWorktreeAsksNothing(String pinned, String tool, String field) throws Exception {
        use(pinned, allowing("command:cat *", "read:" + outside, "edit:" + outside + "/*.txt", "host:127.0.0.1"));
        Path file = Files.writeString(outside.resolve("notes.md"), "the egret\n");
        Script script = Script.start()
                .call(tool, "{\"" + field + "\":\"" + file + "\"}")
                .write(proof().toString(), "made")
                .run("cat " + file);
        if (pinned.startsWith("opencode")) {
            script = script.call("webfetch", "{\"url\":\"" + model.address() + "\",\"format\":\"text\"}");
        }

        assertThat(delegate(script.answer("Done."), 0).path("refusals")).isEmpty();

        assertThat(told())
                .contains(pinned.startsWith("opencode") ? List.of("the egret", "pong") : List.of("the egret"));
        assertThat(proof()).hasContent("made");
    }

    @Test
    void aBuiltInToolOfClaudeCodesCanBeDeniedByName() throws Exception {
        use("claude-2.1.358", List.of(Map.of("deny", "tool:Write")));

        JsonNode task = delegate(Script.start().write("made.txt", "no\n").answer("Done."), 0);

        assertThat(task.path("refusals").findValuesAsText("reason")).containsExactly("denied_by_rule");
        assertThat(task.path("changes")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"opencode-1.19.5, task, subagent_type, filePath", "opencode-2.2.5, subagent, agent, path"})
    void theRulesHoldForOpenCodesSubAgents(String pinned, String tool, String agentField, String pathField)
            throws Exception {
        use(pinned, List.of(Map.of("allow", "command:mvn *"), NO_PUSH, Map.of("deny", "read:private")));
        model.play(Script.start()
                .call(tool, "{\"description\":\"A job\",\"prompt\":\"side-job\",\"" + agentField + "\":\"general\"}")
                .answer("Finished."));
        model.playBeside(
                request -> !request.contains("main-job"),
                Script.start()
                        .call("read", "{\"" + pathField + "\":\"README.md\"}")
                        .run("mvn test")
                        .run("git push")
                        .answer("Side."));

        JsonNode task =
                machine.runHere("delegate", "--json", "main-job").expect(0).json();

        assertThat(refused(task)).containsExactly("git push");
        assertThat(proof()).hasContent("test");
        assertThat(told()).contains("A project.", "The heron pushes by hand.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"codex-0.163.0", "codex-0.177.3"})
    void noRuleLetsCodexOutOfItsSandbox(String pinned) throws Exception {
        use(pinned, List.of(Map.of("allow", "command:touch *"), NO_PUSH));

        JsonNode task = delegate(
                Script.start()
                        .runOutsideSandbox(guardedCommand())
                        .runOutsideSandbox("git push")
                        .run("git push --dry-run")
                        .answer("Stopped."),
                3);

        assertThat(proof()).doesNotExist();
        assertThat(task.path("refusals").findValuesAsText("reason"))
                .containsExactly("needs_approval", "denied_by_rule");
        assertThat(task.path("warnings").toString())
                .contains("cannot honour these rules", "did not ask about command:git push --dry-run");
        assertThat(told()).contains("The heron pushes by hand.");
    }
}
