package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rules and first settings, with real CLIs in the sandbox. */
class SandboxedRulesIT extends SandboxedAgentsFixture {
    @Test
    void aNewcomerGetsFromInitToAnAppliedVerifiedChangeWithNoApproval() throws Exception {
        around.addMavenProject();
        machine.environment.merge(
                "PATH", RealAgent.CLAUDE.executable().getParent().toString(), (path, first) -> first + ":" + path);

        assertThat(machine.run("init", "--yes").expect(0).stderr()).contains("claude", "Maven");
        model.play(Script.start()
                .run("ls && git status")
                .write("NOTES.md", "Noted.\n")
                .run("mvn -B -q test | tail")
                .answer("Done."));
        JsonNode task = machine.run("delegate", "--apply", "--json", "Take a note")
                .expect(0)
                .json();

        assertThat(task.path("sandbox").asBoolean()).isTrue();
        assertThat(task.at("/verify/passed").asBoolean()).isTrue();
        assertThat(task.path("refusals")).isEmpty();
        assertThat(machine.project.resolve("NOTES.md")).hasContent("Noted.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"opencode-2.2.5", "claude-2.1.358", "gemini-0.72.0"})
    void aDenyHoldsWhereEverythingElseIsAllowed(String pinned) throws Exception {
        use(pinned);
        machine.runHere("rules", "add", "--deny", "command:touch denied.txt", "--reason", "The heron objects.")
                .expect(0);

        JsonNode task = run(
                Script.start()
                        .run("touch denied.txt")
                        .run("echo $HOME > free.txt")
                        .answer("Done."),
                0,
                "delegate",
                "Anything");

        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("free.txt");
        assertThat(task.path("refusals").findValuesAsText("reason")).containsExactly("denied_by_rule");
        assertThat(told()).contains("The heron objects.");
    }
}
