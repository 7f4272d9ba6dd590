package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;

/** A shell script that passes for codex, so that next to nothing of a task's time is the agent's. */
final class StandIn {
    static final String ANSWER = "Done.";
    /** Work that leaves the task with a refusal. */
    static final String DECLINED = """
            echo '{"type":"item.completed","item":{"id":"item_1","type":"command_execution","command":"mvn -q test","status":"declined"}}'""";

    private static final String SCRIPT = """
            #!/bin/sh
            case "$*" in
              --version) echo codex-cli 0.177.3; exit ;;
              *--help) echo --json --sandbox --cd --add-dir; exit ;;
            esac
            while read -r prompt; do :; done
            say() { echo '{"type":"item.completed","item":{"id":"item_0","type":"agent_message","text":"'"$1"'"}}'; }
            echo '{"type":"thread.started","thread_id":"0199a213-81c0-7800-8aa1-bbab2a035a53"}'
            echo '{"type":"turn.started"}'
            %s
            say %s
            echo '{"type":"turn.completed","usage":{"input_tokens":100,"output_tokens":20}}'
            """;

    private StandIn() {}

    /** Configures it as the machine's default agent, which runs these shell commands and then answers. */
    static void install(CliMachine machine, String work, String... arguments) throws IOException {
        Path script = Files.writeString(
                Files.createTempFile(machine.root, "stand-in", ".sh"), SCRIPT.formatted(work, ANSWER));
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
        machine.configure(Map.of(
                "default_agent",
                "codex",
                "agents",
                Map.of("codex", Map.of("executable", script.toString(), "args", List.of(arguments)))));
    }

    static TaskRequest inPlace(Path workspace) {
        return TaskRequest.builder("Say that you are done")
                .workspace(workspace)
                .isolation(Isolation.NONE)
                .build();
    }

    static void requireAnswered(Task task) {
        assertThat(task.status()).as(task::toJson).isEqualTo(TaskStatus.COMPLETED);
        assertThat(task.response()).contains(ANSWER);
    }
}
