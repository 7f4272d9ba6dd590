package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.testing.Machine;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A machine that can run the {@code agent-bridge} command, packaged or inside this JVM. */
public final class CliMachine extends Machine {
    public CliMachine(Path directory) throws IOException, InterruptedException {
        super(directory);
    }

    /** The launcher of the package that the build made, for tests that run after packaging. */
    public static Path launcher() {
        return Path.of("target/unpacked", "agent-bridge-" + System.getProperty("bridge.version"), "bin/agent-bridge")
                .toAbsolutePath();
    }

    /** Runs the packaged command to its end, in the project. */
    public Result run(String... arguments) throws IOException, InterruptedException {
        return start(arguments).await();
    }

    /** Starts the packaged command in the project. Its process is the JVM itself. */
    public Running start(String... arguments) throws IOException, InterruptedException {
        ProcessBuilder command =
                process(Stream.concat(Stream.of(InstalledPackage.launcher().toString()), Stream.of(arguments))
                        .toList());
        command.environment().remove("AGENT_BRIDGE_ARCHIVE");
        return start(command);
    }

    /** Runs a command inside this JVM, which is quicker and needs no package. */
    public Result runHere(String... arguments) {
        return runHere(Terminal.Kind.PLAIN, "", builder -> builder, arguments);
    }

    Result runHere(Terminal.Kind kind, String typed, UnaryOperator<AgentBridge.Builder> settings, String... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exitCode = new Cli(
                        new Terminal(new ByteArrayInputStream(typed.getBytes(UTF_8)), out, err, kind),
                        Map.copyOf(environment),
                        project,
                        settings)
                .run(arguments);
        return new Result(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }
}
