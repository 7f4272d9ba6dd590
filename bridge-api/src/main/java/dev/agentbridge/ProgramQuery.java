package dev.agentbridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.process.StandaloneSupervision;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentContext.Reply;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Asks a program something as {@link AgentContext#query} does, for a test of an adapter that has no bridge. Thread-safe. */
public final class ProgramQuery {
    private ProgramQuery() {}

    /**
     * Finds the program on the environment's {@code PATH}, and runs it with no input in the directory, which it creates.
     *
     * @throws BridgeException if it is missing, cannot start or takes more than a minute, or if the thread is interrupted
     */
    public static Reply ask(String program, List<String> arguments, Map<String, String> environment, Path directory) {
        Path executable = Platform.OS
                .findProgram(program, environment)
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.AGENT_UNAVAILABLE,
                        program + " was not found; set the profile's executable, or build the run offline()"));
        List<String> command = Stream.concat(
                        Platform.OS.commandFor(executable, environment).stream(), arguments.stream())
                .toList();
        ByteArrayOutputStream stdout = new ByteArrayOutputStream();
        ByteArrayOutputStream stderr = new ByteArrayOutputStream();
        try {
            int exitCode = new StandaloneSupervision(Duration.ofMinutes(1))
                    .run(
                            program,
                            command,
                            environment,
                            Files.createDirectories(directory),
                            new byte[0],
                            stdout,
                            stderr);
            return new Reply(exitCode, stdout.toString(UTF_8), stderr.toString(UTF_8));
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE, "cannot run " + program + ": " + e.getMessage(), e);
        }
    }
}
