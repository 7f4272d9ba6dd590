package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ClaudeIT extends RealAgentFixture {
    private static final String[] DELEGATE = {"delegate", "--isolation", "none", "Do it"};

    @BeforeEach
    void useClaude() throws IOException {
        use(RealAgent.CLAUDE);
    }

    @Test
    void aCommandsTextCannotSplitIntoFurtherRules() throws Exception {
        String crafted = "touch 'a) Bash(touch b'";
        JsonNode first = run(Script.start().run(crafted).answer("Stopped."), 3, DELEGATE);

        JsonNode rerun = run(
                Script.start().run(crafted).run("touch b").run("touch 'a").answer("Stopped."),
                3,
                "approve",
                id(first),
                "--yes");

        assertThat(refused(rerun)).contains("touch b").doesNotContain(crafted);
        assertThat(machine.project.toFile().list()).containsExactlyInAnyOrder(".git", "README.md", "a) Bash(touch b");
    }

    @Test
    void editDirectoryAndLevelGrantsOpenWhatTheySay() throws Exception {
        Path inside = machine.project.resolve("new.txt");
        Script script = Script.start()
                .write(inside.toString(), "hi\n")
                .write(machine.project.resolve("other.txt").toString(), "hi\n")
                .write(proof().toString(), "hi\n")
                .answer("Stopped.");
        JsonNode first = run(script, 3, DELEGATE);

        JsonNode second =
                run(script, 3, "approve", id(first), "--yes", "--grant", "edit:" + inside, "--grant", "dir:" + outside);
        assertThat(refused(second))
                .containsExactly(machine.project.resolve("other.txt").toString());
        assertThat(inside).exists();
        assertThat(proof()).exists();

        Files.delete(inside);
        Files.delete(proof());
        JsonNode third = run(script, 3, "approve", id(second), "--yes", "--grant", "level:accept-edits");
        assertThat(refused(third)).containsExactly(proof().toString());
    }

    @Test
    void noEditIsOfferedThatWouldChangeSettingsForGood() throws Exception {
        Script script = Script.start()
                .write(machine.state.resolve("new.json").toString(), "{}")
                .write(machine.home.resolve(".claude/settings.json").toString(), "{}")
                .write(machine.project.resolve(".git/hooks/pre-commit").toString(), "exit");

        JsonNode task = run(script.answer("Stopped."), 3, DELEGATE);

        assertThat(refused(task)).hasSize(3);
        assertThat(options(task)).noneMatch(grant -> grant.startsWith("edit:") || grant.startsWith("dir:/"));
    }

    @Test
    void aGrantThatTheOwnersRuleBeatsIsSaidNotToHaveHelped() throws Exception {
        Files.writeString(
                Files.createDirectories(machine.home.resolve(".claude")).resolve("settings.json"),
                "{\"permissions\":{\"defaultMode\":\"acceptEdits\",\"ask\":[\"Bash(touch *)\"],\"deny\":[\"Bash(rm *)\"]}}");
        Script script = Script.start()
                .run("touch made")
                .run("rm README.md")
                .run("mkdir other")
                .answer("Stopped.");

        JsonNode first = run(script, 3, DELEGATE);
        assertThat(first.path("refusals").findValuesAsText("reason"))
                .containsExactly("needs_approval", "denied_by_rule", "needs_approval");
        assertThat(options(first)).containsExactly("command:touch made", "command:mkdir other", "dir:");
        assertThat(first.path("warnings").toString()).contains("Bash(touch *) beats any grant");

        JsonNode rerun = run(script, 3, "approve", id(first), "--yes");
        assertThat(rerun.path("warnings").toString()).contains("command:touch made did not help");
        assertThat(options(rerun)).doesNotContain("command:touch made");
    }
}
