package dev.agentbridge.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The packaged command on Windows, through its batch file, with a Node.js agent behind an npm shim. It needs no git. */
@Tag("windows")
@EnabledOnOs(OS.WINDOWS)
class WindowsCommandIT {
    private static final List<String> ARGUMENTS =
            List.of("{\"a\": \"b c\"}", "100% & more ^", "C:\\a b\\", "漢字 é", "*");

    private Machine machine;

    @BeforeEach
    void install(@TempDir Path directory) throws Exception {
        machine = Machine.withoutGit(directory.resolve("a folder é"));
        Path npm = Files.createDirectories(machine.root.resolve("npm/node_modules"))
                .getParent();
        try (InputStream script = getClass().getResourceAsStream("/acp-agent.js")) {
            Files.copy(script, npm.resolve("node_modules/agent.js"));
        }
        Files.writeString(
                npm.resolve("agent.cmd"),
                "@ECHO off\r\nSET dp0=%~dp0\r\n\"node\"  \"%dp0%\\node_modules\\agent.js\" %*\r\n");
        machine.environment.put("PATH", npm + ";" + CliMachine.launcher().getParent() + ";" + Machine.PATH);
        machine.environment.put("PATHEXT", ".COM;.EXE;.BAT;.CMD");
        machine.environment.put("TEMP", machine.root.toString());
        machine.configure(Map.of(
                "default_agent",
                "agent",
                "agents",
                Map.of("agent", Map.of("type", "gemini", "executable", "agent", "args", ARGUMENTS))));
    }

    @AfterEach
    void stopLeftovers() throws IOException {
        agentsProcesses().forEach(ProcessHandle::destroyForcibly);
    }

    @Test
    void aTaskIsRefusedApprovedWithThePastedCommandAndVerified() throws Exception {
        String command = "make test && echo 'größe'";
        String verify = "node -e \"\"process.exit(require('fs').existsSync('ran') ? 0 : 9)\"\"";
        JsonNode refused = run("delegate --json --isolation none --verify \"" + verify + "\" \"漢字 > ask " + command
                        + "\"")
                .expect(3)
                .json();
        assertThat(refused.path("title").asText()).startsWith("漢字");
        assertThat(refused.at("/verify/exit_code").asInt()).isEqualTo(9);
        assertThat(Files.readAllLines(machine.home.resolve("arguments"))).containsSubsequence(ARGUMENTS);

        String shown = run("approvals").expect(0).stdout();
        String pasted =
                shown.substring(shown.indexOf("approve ")).lines().findFirst().orElseThrow();
        JsonNode approved = run(pasted + " --json").expect(0).json();

        assertThat(approved.path("grants").toString()).contains(command);
        assertThat(approved.at("/verify/passed").asBoolean()).isTrue();
    }

    @Test
    void aGrantThatNoQuotesCanHoldIsLeftForTheCommandToAskAbout() throws Exception {
        run("delegate --isolation none \"> ask echo $HOME\"").expect(3);

        assertThat(run("approvals").expect(0).stdout())
                .contains("\"command:echo \\x24HOME\"")
                .containsPattern("agent-bridge approve \\w+\\R");
    }

    @ParameterizedTest
    @ValueSource(strings = {"end", "cancel", "kill"})
    void anOrphanThatTheAgentLeftIsStoppedHoweverTheTaskEnds(String ending) throws Exception {
        Machine.Running delegate = start("delegate --isolation none \"> orphan > await\"");
        Polling.until("the orphan", () -> Files.exists(machine.home.resolve("waiting")));
        assertThat(agentsProcesses()).hasSize(2);
        String id = run("tasks --json").json().at("/0/id").asText();

        switch (ending) {
            case "end" -> Files.createFile(machine.home.resolve("go"));
            case "cancel" -> run("cancel " + id).expect(0);
            default -> delegate.process().children().forEach(ProcessHandle::destroyForcibly);
        }

        delegate.await();
        Polling.eventually(
                "the end of the agent's processes",
                () -> Optional.of(agentsProcesses()).filter(List::isEmpty));
        assertThat(run("show --json " + id).json().path("status").asText())
                .isEqualTo(Map.of("end", "completed", "cancel", "canceled", "kill", "failed")
                        .get(ending));
    }

    @Test
    void aCallFromInsideIsKnownWithoutItsVariable() throws Exception {
        JsonNode task =
                run("delegate --json --isolation none \"> intrude\"").expect(0).json();

        assertThat(task.path("response").asText()).isEqualTo("prune exited with 7");
    }

    @Test
    void whatWindowsLacksIsRefusedByName() throws Exception {
        assertThat(run("delegate --isolation none --detach work").expect(2).stderr())
                .contains("detached only on Linux", "WSL2");
        assertThat(run("delegate --isolation none --sandbox work").stderr()).contains("needs Linux", "WSL2", "rules");
        assertThat(run("delegate --isolation none --verify \"node -e 'process.exit(1)'\" work")
                        .expect(2)
                        .stderr())
                .contains("single quotes");
    }

    @Test
    void theLauncherOfACheckoutTakesNoJavaFromTheCurrentDirectory() throws Exception {
        Files.writeString(machine.project.resolve("java.exe"), "not a program");
        Files.writeString(machine.project.resolve("java.cmd"), "@exit /b 42\r\n");
        machine.environment.put(
                "PATH",
                Path.of("bin").toAbsolutePath() + ";" + Path.of(machine.environment.remove("JAVA_HOME"), "bin"));

        assertThat(run("--version").expect(0).stdout())
                .startsWith("agent-bridge " + System.getProperty("bridge.version"));
    }

    private List<ProcessHandle> agentsProcesses() throws IOException {
        Path pids = machine.home.resolve("pids");
        return (Files.exists(pids) ? Files.readAllLines(pids) : List.<String>of())
                .stream()
                        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
                        .filter(process -> process.isAlive()
                                && process.info().command().orElse("").endsWith("node.exe"))
                        .toList();
    }

    private Machine.Result run(String typed) throws Exception {
        return start(typed).await();
    }

    /** Gives cmd.exe a line as the owner would type it. */
    private Machine.Running start(String typed) throws IOException {
        return machine.start(System.getenv("ComSpec"), List.of("/d", "/s", "/c", "\"agent-bridge " + typed + "\""));
    }
}
