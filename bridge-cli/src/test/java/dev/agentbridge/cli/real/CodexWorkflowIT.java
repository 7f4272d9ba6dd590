package dev.agentbridge.cli.real;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs the shell steps of the example workflow as a runner would, with codex and a stand-in for the project's build. */
class CodexWorkflowIT extends RealAgentFixture {
    private static final Path WORKFLOW = Path.of("../examples/github-actions/agent-tasks.yml");

    @BeforeEach
    void becomeARunner() throws Exception {
        Path temporary = Files.createDirectory(machine.root.resolve("runner"));
        Path bin = Files.createDirectory(machine.root.resolve("bin"));
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve("mvn"), "#!/bin/sh\ntest ! -e src/broken\n"),
                PosixFilePermissions.fromString("rwx------"));
        machine.environment.putAll(Map.of(
                "PATH",
                String.join(
                        ":",
                        bin.toString(),
                        CliMachine.launcher().getParent().toString(),
                        RealAgent.CODEX_177.executable().getParent().toString(),
                        machine.environment.get("PATH"),
                        onPath("jq").getParent().toString()),
                "RUNNER_TEMP",
                temporary.toString(),
                "GITHUB_OUTPUT",
                temporary.resolve("output").toString(),
                "TASK",
                "Fix it",
                "OWNS",
                "src"));
    }

    @Test
    void passesWorkThatIsVerified() throws Exception {
        assertThat(job(Script.start().write("src/fixed", "yes\n").answer("Fixed."), "0")
                        .expect(0)
                        .stdout())
                .startsWith("::notice::");
    }

    @Test
    void aRefusalAloneIsAWarningButHidesNoFailure() throws Exception {
        Script refused = Script.start().run(guardedCommand());

        assertThat(job(refused.write("src/fixed", "yes\n").answer("Fixed."), "3")
                        .expect(0)
                        .stdout())
                .startsWith("::warning::");
        for (String file : List.of("src/broken", "not-owned")) {
            assertThat(job(refused.write(file, "yes\n").answer("Fixed."), "3")
                            .expect(1)
                            .stdout())
                    .startsWith("::error::The bridge said no");
        }
        assertThat(job(refused.respondWithError(400, "{}"), "3").expect(1).stdout())
                .startsWith("::error::The task failed");
    }

    private Machine.Result job(Script script, String exitCodeOfTheBridge) throws Exception {
        model.play(script);
        step("Delegate").expect(0);
        takeVariables("GITHUB_OUTPUT");
        assertThat(machine.environment).containsEntry("code", exitCodeOfTheBridge);
        machine.environment.put("CODE", exitCodeOfTheBridge);
        return step("Judge");
    }

    private void takeVariables(String fileVariable) throws IOException {
        for (String line : Files.readAllLines(Path.of(machine.environment.get(fileVariable)))) {
            String[] pair = line.split("=", 2);
            machine.environment.put(pair[0], pair[1]);
        }
    }

    private Machine.Result step(String name) throws Exception {
        String script = Files.readAllLines(WORKFLOW).stream()
                .dropWhile(line -> !line.endsWith("- name: " + name))
                .dropWhile(line -> !line.endsWith("run: |"))
                .skip(1)
                .takeWhile(line -> line.startsWith(" ".repeat(10)))
                .collect(joining("\n"));
        assertThat(script).as("the step %s", name).isNotBlank();
        return machine.start("bash", List.of("-e", "-c", script)).await();
    }
}
