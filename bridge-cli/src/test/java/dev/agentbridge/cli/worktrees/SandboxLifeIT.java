package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Polling;
import dev.agentbridge.testing.Processes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a task is in the sandbox, what it borrows there, and how it ends. */
class SandboxLifeIT extends SandboxFixture {
    private static final String WHERE = "test -e ~/.ssh && echo outside || echo inside";

    @Test
    void theRequestBeatsTheConfigurationAndAFollowUpStaysInside() throws Exception {
        assertThat(owner.delegate(WHERE, "--no-sandbox").text("/response")).isEqualTo("outside");
        owner.configure(Map.of());
        assertThat(owner.delegate(WHERE).text("/response")).isEqualTo("outside");
        Owner.Printed boxed = owner.delegate(WHERE + "; touch made.txt", "--sandbox");
        assertThat(boxed.text("/response")).isEqualTo("inside");
        assertThat(owner.delegate(WHERE, "--from", boxed.id()).text("/response"))
                .isEqualTo("inside");
        owner.expect(0, "apply", boxed.id(), "--verify", "test ! -e ~/.ssh");
        owner.run("delegate", "--sandbox", "--no-sandbox", "true").expect(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anImportIsInsideIfItWasOrIfThisMachineSaysSo(boolean was) throws Exception {
        Owner.Printed task = owner.delegate(3, "ask true; " + WHERE, was ? "--sandbox" : "--no-sandbox");
        String file = machine.root.resolve("task.zip").toString();
        owner.run("export", task.id(), "--output", file).expect(0);
        machine.environment.put(
                "AGENT_BRIDGE_HOME",
                Files.createDirectory(machine.root.resolve("second")).toString());
        Files.writeString(
                machine.root.resolve("second/config.json"),
                "{\"agents\": {\"shell\": {\"type\": \"shell\"}}, \"sandbox\": {\"enabled\": " + !was + "}}");
        owner.run("import", file).expect(0);

        assertThat(owner.expect(0, "approve", task.id(), "--grant", "command:true", "--yes")
                        .text("/response"))
                .isEqualTo("inside");
    }

    @Test
    void whereItCannotStartTheTaskIsRefusedAndNothingRuns() throws Exception {
        assertThat(owner.run("agents").expect(0).stdout()).contains("The sandbox works, with bubblewrap");
        wrapBubblewrap("echo 'bwrap: No permissions to create new namespace' >&2; exit 1");

        assertThat(owner.run("delegate", "touch " + machine.root.resolve("ran"))
                        .expect(6)
                        .stderr())
                .contains("No permissions", "--no-sandbox");
        assertThat(machine.root.resolve("ran")).doesNotExist();
        assertThat(owner.run("agents", "--json")
                        .expect(0)
                        .json()
                        .get(0)
                        .path("sandbox_problem")
                        .asText())
                .contains("No permissions");
    }

    @Test
    void settingsAreACopyAndTheSessionFollowsAContinuedRun() throws Exception {
        owner.shell("mkdir -p ~/.shell/sessions; echo mine > ~/.shell/settings; touch ~/.shell/sessions/owners");
        Owner.Printed task = owner.delegate(
                3,
                "cd ~/.shell; cat settings; echo changed > settings; ls sessions; touch sessions/talk; ln -sf "
                        + around.secret + " sessions/link; ask true");

        assertThat(owner.expect(0, "approve", task.id(), "--grant", "command:true", "--continue", "--yes")
                        .text("/response")
                        .lines())
                .containsExactly("mine", "talk");
        assertThat(owner.shell("cd ~/.shell; cat settings; ls sessions").lines())
                .containsExactly("mine", "owners");
        owner.run("prune", "--older-than", "0s").expect(0);
        assertThat(machine.state.resolve("sandboxes")).isEmptyDirectory();
    }

    @Test
    void aTaskHoldsNoRefreshTokenAndCannotChangeTheLogin() throws Exception {
        String text = "{\"p\":{\"refresh\":\"once\",\"access\":\"mine\",\"expires\":99999999999998}}";
        Path login = Files.writeString(
                Files.createDirectory(machine.home.resolve(".shell")).resolve("auth.json"), text);

        Owner.Printed task = owner.delegate(
                "cd ~/.shell; grep -c once auth.json || true; grep -c mine auth.json; sed -i 's/mine/junk/; s/98/99/' auth.json; sleep 1");

        assertThat(task.text("/response").lines()).containsExactly("0", "1");
        assertThat(login).hasContent(text);
        assertThat(owner.shell("find " + machine.state + " -name auth.json")).isEmpty();
    }

    @Test
    void aCancelIsGracefulAndNothingOutlivesTheBox() throws Exception {
        String script =
                "setsid env -i sh -c 'trap \"\" TERM; while :; do sleep 1; done' >/dev/null 2>&1 &\nsh -c 'trap \"i=0; while [ \\$((i+=1)) -lt 50000 ]; do :; done; touch saved.txt; exit\" TERM; touch ready.txt; while :; do sleep 1; done' >/dev/null 2>&1";
        try (AgentBridge bridge = owner.open()) {
            TaskHandle task = bridge.tasks()
                    .submit(TaskRequest.builder(script)
                            .workspace(machine.project)
                            .build());
            Polling.until(
                    "the agent is at work",
                    () -> Files.exists(machine.state.resolve("worktrees/" + task.id() + "/ready.txt")));
            bridge.tasks().cancel(task.id());

            assertThat(task.await().changes()).extracting(Change::path).containsExactly("ready.txt", "saved.txt");
        }
        assertThat(Processes.workingIn(machine.state)).isEmpty();
    }
}
