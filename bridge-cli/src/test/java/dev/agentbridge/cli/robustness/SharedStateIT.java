package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.Machine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Several processes on one state directory, and surroundings that are not ideal. */
@Tag("processes")
class SharedStateIT {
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
    void processesShareTheBoundAndStartInOrderOfArrivalPastCanceledAndDeadOnes() throws Exception {
        rig.configure(Map.of("max_parallel", 1));
        Map<String, Machine.Running> commands = new LinkedHashMap<>();
        for (int i = 0; i < 5; i++) {
            Machine.Running command = rig.machine.start("delegate", Rig.script("await the-end"));
            commands.put(
                    rig.awaitTask("the next task", task -> !commands.containsKey(task.id()))
                            .id(),
                    command);
        }
        List<String> ids = List.copyOf(commands.keySet());
        assertThat(ids.subList(1, 5)).allMatch(id -> rig.task(id).status() == TaskStatus.QUEUED);

        rig.bridge.tasks().cancel(ids.get(1));
        commands.remove(ids.get(1)).await().expect(130);
        commands.remove(ids.get(2)).process().destroyForcibly().waitFor();
        rig.release("the-end");
        for (Machine.Running command : commands.values()) {
            command.await().expect(0);
        }

        assertThat(Files.readAllLines(rig.machine.home.resolve(FakeAgent.LEDGER)))
                .containsExactlyElementsOf(commands.keySet().stream()
                        .flatMap(id -> Stream.of(id + " started", id + " ended"))
                        .toList());
        assertThat(rig.task(ids.get(2)).failure().map(Failure::cause)).contains(Failure.Cause.INTERRUPTED);
    }

    @Test
    void textAndPathsOutsideAsciiSurviveThePlainLocale() throws Exception {
        rig.machine.commit("größe/README.md", "A folder.\n");
        rig.machine.environment.put("LANG", "C");

        JsonNode task = rig.machine
                .run("delegate", "--json", "--apply", "--workspace", "größe", "Übersetze 日本語\n> write 日本語.txt")
                .expect(0)
                .json();

        assertThat(task.path("title").asText()).isEqualTo("Übersetze 日本語");
        assertThat(rig.machine.project.resolve("größe/日本語.txt")).hasContent("By the agent.");
    }

    @Test
    void aReadOnlyStateDirectoryCanBeReadAndRefusesADecisionInOneLine() throws Exception {
        String id = rig.run(Rig.script("need " + Rig.COMMAND)).id();
        Files.setPosixFilePermissions(rig.machine.state, PosixFilePermissions.fromString("r-x------"));
        try {
            assertThat(runBoundByPermissions("tasks", "--json").expect(0).json())
                    .hasSize(1);
            assertThat(runBoundByPermissions("dismiss", id, "--yes").expect(1).stderr())
                    .hasLineCount(1)
                    .contains("cannot write", rig.machine.state.toString())
                    .containsIgnoringCase("permission denied");
        } finally {
            Files.setPosixFilePermissions(rig.machine.state, PosixFilePermissions.fromString("rwx------"));
        }
        assertThat(rig.task(id).needsDecision()).isTrue();
    }

    @Test
    void pruneKeepsUnappliedWorkUntilItIsAppliedOrDiscarded() throws Exception {
        String applied = rig.run(Rig.script("write one.txt")).id();
        String discarded = rig.run(Rig.script("write two.txt")).id();
        String unapplied = rig.run(Rig.script("write three.txt")).id();
        assertThat(rig.bridge.tasks().prune(Duration.ZERO).removed()).isEmpty();

        rig.bridge.changes().apply(applied);
        rig.bridge.changes().discard(discarded);

        assertThat(rig.bridge.tasks().prune(Duration.ZERO).removed())
                .extracting(Task::id)
                .containsExactlyInAnyOrder(applied, discarded);
        assertThat(rig.bridge.changes().diff(unapplied)).hasSize(1);
        assertThat(rig.bridge.approvals().decisions())
                .extracting(Decision::action)
                .containsExactly(Decision.Action.APPLY, Decision.Action.DISCARD);
    }

    /** Root writes anywhere, unless it gives that right up. */
    private Machine.Result runBoundByPermissions(String... arguments) throws Exception {
        if (!Files.isWritable(rig.machine.state)) {
            return rig.machine.run(arguments);
        }
        return rig.machine
                .start(
                        "setpriv",
                        Stream.concat(
                                        Stream.of(
                                                "--bounding-set=-dac_override",
                                                "--inh-caps=-dac_override",
                                                CliMachine.launcher().toString()),
                                        Stream.of(arguments))
                                .toList())
                .await();
    }
}
