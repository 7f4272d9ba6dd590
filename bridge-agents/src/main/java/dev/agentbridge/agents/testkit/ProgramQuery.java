package dev.agentbridge.agents.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.AgentContext.Reply;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs an agent's program briefly for a {@link SampleRun}, which has no bridge to supervise it. */
final class ProgramQuery {
    private static final int LONGEST_REPLY = 2 << 20;

    private ProgramQuery() {}

    static Reply ask(String program, List<String> arguments, Map<String, String> environment, Path directory) {
        ProcessBuilder command = new ProcessBuilder(
                        Stream.concat(Stream.of(find(program, environment)), arguments.stream())
                                .toList())
                .directory(directory.toFile());
        command.environment().clear();
        command.environment().putAll(environment);
        try {
            Files.createDirectories(directory);
            // Files, unlike pipes, never fill up, and a child that keeps them open does not delay the reply.
            Path stdout = Files.createTempFile("query", ".out");
            Path stderr = Files.createTempFile("query", ".err");
            try {
                int exitCode = run(command.redirectOutput(stdout.toFile()).redirectError(stderr.toFile()));
                return new Reply(exitCode, startOf(stdout), startOf(stderr));
            } finally {
                Files.delete(stdout);
                Files.delete(stderr);
            }
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE, "cannot run " + program + ": " + e.getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE, "stopped before " + program + " had answered", e);
        }
    }

    private static int run(ProcessBuilder command) throws IOException, InterruptedException {
        Process process = command.start();
        try {
            process.getOutputStream().close();
            if (!process.waitFor(1, TimeUnit.MINUTES)) {
                throw new IOException("it did not answer within a minute");
            }
            return process.exitValue();
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    /** The JDK would search this process's PATH, and not the one that the agent gets. */
    private static String find(String program, Map<String, String> environment) {
        Stream<Path> candidates = Path.of(program).getParent() != null
                ? Stream.of(Path.of(program).toAbsolutePath())
                : Stream.of(environment.getOrDefault("PATH", "").split(File.pathSeparator, -1))
                        .map(folder -> Path.of(folder, program))
                        .filter(Path::isAbsolute);
        return candidates
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst()
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.AGENT_UNAVAILABLE,
                        program + " was not found; set the profile's executable, or build the run offline()"))
                .toString();
    }

    private static String startOf(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(LONGEST_REPLY), UTF_8);
        }
    }
}
