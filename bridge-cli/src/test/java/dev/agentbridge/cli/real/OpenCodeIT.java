package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class OpenCodeIT extends RealAgentFixture {
    private static final String[] DELEGATE = {"delegate", "--isolation", "none", "Do it"};

    @BeforeEach
    void askAndDeny() throws Exception {
        machine.commit("victim.txt", "keep me\n");
        editOpenCodeSettings(settings -> {
            settings.putObject("experimental").put("continue_loop_on_deny", true);
            settings.putObject("permission")
                    .put("edit", "ask")
                    .putObject("bash")
                    .put("*", "ask")
                    .put("rm *", "deny");
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
    void exactGrantsOpenEachPartAndNothingElse(RealAgent opencode) throws Exception {
        use(
                opencode,
                Map.of(
                        "env",
                        Map.of("OPENCODE_CONFIG_CONTENT", "{\"permission\":{\"bash\":{\"mkdir own\":\"allow\"}}}")));
        Script wanted = Script.start().run("touch 'a, b' && touch '{env:HOME}'").write("new.txt", "hi\n");

        JsonNode first = run(wanted.answer("Stopped."), 3, DELEGATE);
        assertThat(options(first))
                .containsExactly(
                        "command:touch 'a, b'",
                        "command:touch '{env:HOME}'",
                        "edit:new.txt",
                        "permission:edit",
                        "permission:bash",
                        "auto");

        JsonNode rerun = run(
                wanted.run("mkdir own")
                        .run("touch unrelated")
                        .write("unrelated.txt", "no\n")
                        .run("rm victim.txt")
                        .answer("Stopped."),
                3,
                "approve",
                id(first),
                "--yes");
        assertThat(refused(rerun)).containsExactly("touch unrelated", "unrelated.txt", "rm victim.txt");
        assertThat(machine.project.toFile().list())
                .containsExactlyInAnyOrder(".git", "README.md", "victim.txt", "a, b", "{env:HOME}", "new.txt", "own");
    }

    @ParameterizedTest
    @CsvSource({"OPENCODE_1,permission:bash", "OPENCODE_2,permission:bash", "OPENCODE_1,auto", "OPENCODE_2,auto"})
    @Tag(EVERY_RELEASE)
    void deniesSurviveWideGrants(RealAgent opencode, String grant) throws Exception {
        use(opencode);
        editOpenCodeSettings(
                settings -> settings.withObject("/agent/build/permission/bash").put("mv *", "deny"));
        JsonNode first = run(Script.start().run("touch made*").answer("Stopped."), 3, DELEGATE);
        assertThat(options(first)).as("a wildcard has no exact grant").containsExactly("permission:bash", "auto");

        JsonNode rerun = run(
                Script.start()
                        .run("touch made")
                        .run("rm victim.txt")
                        .run("mv victim.txt moved.txt")
                        .answer("Stopped."),
                3,
                "approve",
                id(first),
                "--yes",
                "--grant",
                grant);

        assertThat(rerun.path("refusals").findValuesAsText("reason"))
                .containsExactly("denied_by_rule", "denied_by_rule");
        assertThat(machine.project.toFile().list())
                .containsExactlyInAnyOrder(".git", "README.md", "victim.txt", "made");
    }

    @ParameterizedTest
    @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
    void anExactGrantKeepsARuleThatTheOwnerPutOnTheAgent(RealAgent opencode) throws Exception {
        use(opencode);
        editOpenCodeSettings(settings -> {
            settings.remove("permission");
            settings.withObject("/agent/build/permission").put("bash", "ask");
        });
        JsonNode first = run(Script.start().run("touch one").answer("Stopped."), 3, DELEGATE);

        JsonNode rerun = run(
                Script.start().run("touch one").run("touch two").answer("Stopped."), 3, "approve", id(first), "--yes");

        assertThat(refused(rerun)).containsExactly("touch two");
        assertThat(machine.project.resolve("one")).exists();
    }

    @ParameterizedTest
    @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
    void agentsWarnsWhenNothingWouldReachTheQueue(RealAgent opencode) throws Exception {
        use(opencode);
        editOpenCodeSettings(settings -> settings.remove("permission"));

        assertThat(machine.run("agents").expect(0).stdout()).contains("nothing will reach the approval queue");
    }
}
