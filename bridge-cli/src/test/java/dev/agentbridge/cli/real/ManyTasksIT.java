package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedModel;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Failure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ManyTasksIT extends RealAgentFixture {

    @ParameterizedTest
    @EnumSource(names = {"CODEX_177", "OPENCODE_2"})
    void aTaskRefusedInAShallowCloneIsApprovedAndAppliedInAnother(RealAgent agent) throws Exception {
        use(agent);
        machine.commit("second.txt", "A second commit.\n");
        CliMachine runner = newMachine(machine.root.resolve("runner"));
        configure(runner);
        Path shallow = runner.root.resolve("shallow");
        runner.git("clone", "-q", "--depth", "1", machine.project.toUri().toString(), shallow.toString());
        String export = machine.root.resolve("task.zip").toString();

        model.play(
                Script.start().write("first.txt", "one\n").run(guardedCommand()).answer("Stopped."));
        JsonNode refused = runner.run(
                        "delegate",
                        "--workspace",
                        shallow.toString(),
                        "--fail-on-suspected",
                        "--verify",
                        "test -f first.txt",
                        "--json",
                        "Write it")
                .expect(3)
                .json();
        runner.run("export", id(refused), "--output", export).expect(0);

        JsonNode imported = machine.run("import", export, "--json").expect(0).json();
        assertThat(machine.run("diff", id(imported)).expect(0).stdout()).contains("+one");
        assertThat(options(imported)).as("no directory of the runner's").noneMatch(grant -> grant.startsWith("dir:/"));
        List<String> choices = new ArrayList<>(List.of("--continue", "--verify", "test -f first.txt", "--apply"));
        if (options(imported).contains("dir:")) {
            choices.addAll(List.of("--grant", "dir:" + outside));
        }
        run(
                Script.start().run(guardedCommand()).write("last.txt", "two\n").answer("Finished."),
                0,
                approval(imported, choices.toArray(String[]::new)));

        assertThat(proof()).exists();
        assertThat(machine.git("status", "--porcelain")).isEqualTo("?? first.txt\n?? last.txt\n");
    }

    @Test
    void openCodeFinishesWhenCodexHitsItsUsageLimit() throws Exception {
        use(RealAgent.CODEX_177);
        use(RealAgent.OPENCODE_2);
        try (ScriptedModel spent = ScriptedModel.start()) {
            Path settings = machine.home.resolve(".codex/config.toml");
            Files.writeString(
                    settings,
                    Files.readString(settings)
                            .replace(model.address().toString(), spent.address().toString()));
            spent.play(Script.start().write("half.txt", "unfinished\n").fail(Failure.Cause.QUOTA));
            Script finish = Script.start().write("whole.txt", "finished\n").answer("Finished.");

            JsonNode task = run(finish, 0, "delegate", "--agent", "any", "Write it");
            assertThat(task.path("attempts").findValuesAsText("agent")).containsExactly("codex", "opencode");
            assertThat(task.path("changes").findValuesAsText("path")).containsExactly("whole.txt");
            assertThat(machine.git("show", task.at("/attempts/0/commit").asText() + ":half.txt"))
                    .isEqualTo("unfinished\n");
            Instant until = Instant.parse(machine.run("agents", "--json")
                    .json()
                    .at("/0/cooling_until")
                    .asText());
            assertThat(until)
                    .as("codex's stated reset, an hour on")
                    .isAfter(Instant.parse(task.path("created_at").asText()).plus(Duration.ofMinutes(55)));

            int asked = spent.requests().size();
            run(finish, 0, "delegate", "--agent", "any", "Write it again");
            assertThat(spent.requests()).as("codex is cooling down").hasSize(asked);
        }
    }

    @Test
    void codexsWorkIsFollowedUpByOpenCodeAndAppliedAsOne() throws Exception {
        use(RealAgent.CODEX_177);
        use(RealAgent.OPENCODE_2);
        JsonNode first = run(
                Script.start().write("Pager.java", "class Pager {}\n").answer("Finished."),
                0,
                "delegate",
                "--agent",
                "codex",
                "Write the pager");

        run(
                Script.start().write("PagerTest.java", "class PagerTest {}\n").answer("Finished."),
                0,
                "delegate",
                "--agent",
                "opencode",
                "--from",
                id(first),
                "--apply",
                "Now add a test");

        assertThat(machine.git("status", "--porcelain")).isEqualTo("?? Pager.java\n?? PagerTest.java\n");
        assertThat(machine.run("show", id(first), "--json")
                        .json()
                        .path("applied_at")
                        .isTextual())
                .isTrue();
    }
}
