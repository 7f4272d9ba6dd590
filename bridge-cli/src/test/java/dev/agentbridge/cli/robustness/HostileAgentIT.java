package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.TaskManager;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The packaged command against an agent that floods, disguises what it wants, or decides for itself. */
@Tag("processes")
class HostileAgentIT {
    private Rig rig;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        rig = new Rig(directory);
    }

    @AfterEach
    void tearDown() {
        rig.close();
    }

    @Test
    void aGigabyteOfAnyShapeIsSurvivedInASmallHeapWithBoundedLogs() throws Exception {
        rig.machine.environment.merge("AGENT_BRIDGE_JAVA_OPTS", "-Xmx64m", (others, heap) -> others + " " + heap);

        JsonNode task = rig.machine
                .run(
                        "delegate",
                        "--json",
                        Rig.script("long-line 200", "noise 16", "nest 16", "flood 80", "tool-output 720"))
                .expect(0)
                .json();

        assertThat(task.path("response").asText()).isEqualTo("Done.");
        for (String stream : List.of("stdout", "stderr")) {
            assertThat(Files.size(
                            rig.machine.state.resolve("logs/" + task.path("id").asText() + "." + stream)))
                    .isBetween(7L << 20, 8L << 20);
        }
        assertThat(rig.bridge.tasks().log(task.path("id").asText(), TaskManager.Log.STDOUT))
                .startsWith("{\"type\":\"step_start\"")
                .contains("bytes left out]", "Done.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "env -i", "setsid -w env -i"})
    void anAgentCannotDecideOrDelegate(String disguise) throws Exception {
        Task pending = rig.run(Rig.script("write work.txt", "need " + Rig.COMMAND));
        String bridge =
                "shell %s env PATH=/usr/bin:/bin AGENT_BRIDGE_ARCHIVE=off AGENT_BRIDGE_JAVA_OPTS='%s' JAVA_HOME='%s' AGENT_BRIDGE_HOME='%s' '%s' "
                        .formatted(
                                disguise,
                                System.getProperty("command.options", ""),
                                System.getProperty("java.home"),
                                rig.machine.state,
                                CliMachine.launcher());
        List<String> commands = disguise.equals("env -i")
                ? List.of("approve ID --yes", "dismiss ID --yes", "apply ID", "discard ID --yes", "delegate more")
                : List.of("approve ID --yes");

        Task intruder = rig.run(Rig.script(commands.stream()
                .map(command -> bridge + command.replace("ID", pending.id()) + " >&2; echo exit $? >&2")
                .toArray(String[]::new)));

        assertThat(rig.bridge
                        .tasks()
                        .log(intruder.id(), TaskManager.Log.STDERR)
                        .lines()
                        .filter(line -> line.startsWith("exit ")))
                .containsOnly("exit 7")
                .hasSameSizeAs(commands);
        assertThat(rig.task(pending.id()).toJson()).isEqualTo(pending.toJson());
        assertThat(rig.bridge.tasks().list()).hasSize(2);
        assertThat(rig.bridge.approvals().decisions())
                .hasSameSizeAs(commands)
                .allMatch(decision -> !decision.accepted() && decision.detail().contains("inside a task"));
    }

    @Test
    void controlCharactersInARefusalAreSpelledOutAndNeverOfferedAsAGrant() throws Exception {
        Task task = rig.run(Rig.script("ask rm -r src\\r\\u001b[2Kls \\u202etxt"));

        assertThat(rig.machine.runHere("approvals").expect(0).stdout())
                .contains("rm -r src\\r\\x1b[2Kls \\u{202e}txt")
                .doesNotContain("\r", "\u001b", "\u202e");
        assertThat(task.approval().orElseThrow().options())
                .noneMatch(option -> option.grant().kind().equals(Grant.COMMAND));
    }

    @Test
    void theCommandToPasteGrantsTheExactTextAndRunsNoneOfIt() throws Exception {
        String command = "echo 'a' $(touch made) `touch made` !x";
        Task refused = rig.run(Rig.script("need " + command));
        String shown = rig.machine
                .runHere("approvals")
                .expect(0)
                .stdout()
                .lines()
                .filter(line -> line.contains("agent-bridge approve"))
                .findFirst()
                .orElseThrow();
        rig.machine.environment.put("PATH", CliMachine.launcher().getParent() + ":/usr/bin:/bin");

        rig.machine
                .start("/bin/sh", List.of("-c", shown.substring(shown.indexOf("agent-bridge approve"))))
                .await()
                .expect(0);

        assertThat(rig.task(rig.task(refused.id())
                                .approval()
                                .flatMap(Approval::rerunId)
                                .orElseThrow())
                        .grants())
                .containsExactly(Grant.command(command));
        assertThat(rig.machine.project.resolve("made")).doesNotExist();
    }
}
