package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Results that do not fit: on the disk behind stdout, or in the heap. */
@Tag("processes")
class OutputIT {
    private static final String SMALL_HEAP = "-Xmx64m";

    private CliMachine machine;

    @BeforeEach
    void makeMachine(@TempDir Path directory) throws Exception {
        machine = new CliMachine(directory);
    }

    @Test
    void aResultThatCannotBeWrittenIsAnError() throws Exception {
        String id = taskThatRuns("echo changed > README.md");

        for (String command : List.of(
                "diff ID --patch",
                "diff ID --patch --json",
                "diff ID",
                "show ID --json",
                "export ID -o ../task.zip",
                "--help",
                "demo")) {
            List<String> arguments = Stream.concat(
                            Stream.of(
                                    "-c",
                                    "exec \"$0\" \"$@\" > /dev/full",
                                    CliMachine.launcher().toString()),
                            Stream.of(command.replace("ID", id).split(" ", -1)))
                    .toList();

            assertThat(machine.start("/bin/sh", arguments)
                            .await()
                            .expect(1)
                            .stderr()
                            .lines())
                    .as(command)
                    .filteredOn(line -> line.startsWith("agent-bridge: "))
                    .singleElement()
                    .asString()
                    .contains("cannot write the result to stdout: No space left on device");
        }
    }

    @Test
    void aPatchOfAnySizeIsStreamedAsJson() throws Exception {
        String id = taskThatRuns("yes 'One line of a large file, which says little.' | head -c 31000000 > large");
        machine.environment.put("AGENT_BRIDGE_JAVA_OPTS", SMALL_HEAP);

        String patch = machine.run("diff", id, "--patch").expect(0).stdout();
        String document = machine.run("diff", id, "--patch", "--json").expect(0).stdout();

        assertThat(patch.length()).isGreaterThan(31_000_000);
        assertThat(document.equals(
                        "{\"patch_base64\":\"" + Base64.getEncoder().encodeToString(patch.getBytes(UTF_8)) + "\"}\n"))
                .as("whether the document holds the patch")
                .isTrue();
        assertThat(machine.run("diff", id, "no-such-file", "--patch", "--json")
                        .expect(0)
                        .stdout())
                .isEqualTo("{\"patch_base64\":\"\"}\n");
    }

    @Test
    void aResultThatIsTooLargeForTheHeapNamesItsLimit() throws Exception {
        String id = taskThatRuns("for i in $(seq 31); do yes \"One line of file $i.\" | head -c 1000000 > $i; done");
        Files.writeString(machine.state.resolve("logs/" + id + ".stdout"), "One line of a log.\n".repeat(2_000_000));
        machine.environment.put("AGENT_BRIDGE_JAVA_OPTS", SMALL_HEAP);

        for (String command : List.of("diff ID --json", "show ID --log --json")) {
            Machine.Result result =
                    machine.run(command.replace("ID", id).split(" ", -1)).expect(1);

            assertThat(result.json().at("/error/code").asText()).isEqualTo("out_of_memory");
            assertThat(result.stderr().lines()).singleElement().asString().contains("limit of 64 MiB", "-Xmx");
        }
    }

    @Test
    void aPatchOnATerminalIsSpelledOutAndKeepsTheCharactersOfALongLine() throws Exception {
        String id = taskThatRuns("printf '\\033[2J' > long; yes 'é€' | head -n 100000 | tr -d '\\n' >> long");

        assertThat(machine.runHere(Terminal.Kind.INTERACTIVE, "", builder -> builder, "diff", id, "--patch")
                        .expect(0)
                        .stdout())
                .contains("+\\x1b[2J" + "é€".repeat(100_000) + "\n");
    }

    /** The id of a finished task whose changes a shell script made. */
    private String taskThatRuns(String script) throws Exception {
        ScriptedAgent agent = ScriptedAgent.choosing(run -> {
            try {
                machine.start(
                                "/bin/sh",
                                List.of(
                                        "-ec",
                                        "cd \"$0\"; " + script,
                                        run.directory().toString()))
                        .await()
                        .expect(0);
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
            return Script.start().answer("Done.");
        });
        try (AgentBridge bridge = machine.bridge().adapter(agent).open()) {
            return bridge.tasks()
                    .run(TaskRequest.builder("Change it")
                            .agent("scripted")
                            .workspace(machine.project)
                            .build())
                    .id();
        }
    }
}
