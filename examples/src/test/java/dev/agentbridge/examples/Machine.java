package dev.agentbridge.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.TaskRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A user's machine in a temporary directory: a home, a state directory, and a repository whose one test fails. */
public final class Machine {
    public static final Duration PATIENCE = Duration.ofMinutes(2);
    public static final String BROKEN = "class Pager { int last = size; }\n";

    /** The script that starts the packaged examples. */
    public static final String LAUNCHER = Path.of("run").toAbsolutePath().toString();

    public final Path home;
    public final Path state;
    public final Path project;

    public Machine(Path directory) throws IOException, InterruptedException {
        home = Files.createDirectories(directory).toRealPath();
        state = Files.createDirectories(home.resolve("state"));
        project = home.resolve("project");
        Files.writeString(state.resolve("config.json"), "{\"default_agent\": \"scripted\"}");
        Files.writeString(Files.createDirectories(project.resolve("src")).resolve("Pager.java"), BROKEN);
        Files.writeString(project.resolve("mvnw"), "#!/bin/sh\ngrep -q 'size - 1' src/Pager.java\n");
        Files.setPosixFilePermissions(project.resolve("mvnw"), PosixFilePermissions.fromString("rwxr-xr-x"));
        run(List.of("git", "init", "-q"));
        run(List.of("git", "add", "."));
        run(List.of("git", "-c", "user.name=Owner", "-c", "user.email=owner@example.com", "commit", "-qm", "Start"));
    }

    public Map<String, String> environment() {
        return Map.of(
                "PATH",
                System.getenv("PATH"),
                "HOME",
                home.toString(),
                "AGENT_BRIDGE_HOME",
                state.toString(),
                "JAVA_HOME",
                System.getProperty("java.home"),
                "LC_ALL",
                "C.UTF-8");
    }

    public AgentBridge.Builder bridge() {
        return AgentBridge.builder().environment(environment());
    }

    public TaskRequest.Builder request(String text) {
        return TaskRequest.builder(text).workspace(project);
    }

    /** Makes the default agent a shell script, which needs nothing from the tests' class path. */
    public Machine withPlainAgent() throws IOException {
        Path script = Files.writeString(home.resolve("agent.sh"), """
                grep -q 'Fix the pager' || exit 1
                echo 'class Pager { int last = size - 1; }' > src/Pager.java
                if [ "${1:-}" = '--allow=./mvnw -q test' ]; then
                  ./mvnw -q test && echo 'say The tests pass.'
                else
                  echo 'refused ./mvnw -q test'
                  echo 'say I could not run the tests.'
                fi
                echo done
                """);
        Files.writeString(state.resolve("config.json"), """
                {"default_agent": "mine", "agents": {"mine": {"type": "plain", "executable": "/bin/sh", "args": ["%s"]}}}
                """.formatted(script));
        return this;
    }

    public String pager() throws IOException {
        return Files.readString(project.resolve("src/Pager.java"));
    }

    /** Asks until there is an answer. */
    public static <T> T eventually(Callable<Optional<T>> question) throws Exception {
        Instant deadline = Instant.now().plus(PATIENCE);
        Optional<T> answer = question.call();
        while (answer.isEmpty() && Instant.now().isBefore(deadline)) {
            Thread.sleep(20);
            answer = question.call();
        }
        return answer.orElseThrow(() -> new AssertionError("it did not happen within " + PATIENCE));
    }

    /** The command that starts a main class on the tests' class path. */
    public static List<String> java(Class<?> main, String... arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return Stream.concat(
                        Stream.of(
                                java,
                                "-XX:TieredStopAtLevel=1",
                                "-cp",
                                System.getProperty("java.class.path"),
                                main.getName()),
                        Stream.of(arguments))
                .toList();
    }

    /** A command in the project, with nothing of the real environment but its path. */
    public ProcessBuilder process(List<String> command) {
        ProcessBuilder process = new ProcessBuilder(command).directory(project.toFile());
        process.environment().clear();
        process.environment().putAll(environment());
        return process;
    }

    /** Runs a command that has to succeed, and returns what it printed. */
    public String run(List<String> command) throws IOException, InterruptedException {
        return run(process(command), 0);
    }

    /** Runs a command that has to exit with this code, and returns what it printed. */
    public String run(ProcessBuilder command, int exitCode) throws IOException, InterruptedException {
        Path output = Files.createTempFile(home, "output", ".txt");
        Process process = command.redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            process.getOutputStream().close();
            boolean ended = process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            String printed = Files.readString(output);
            assertThat(ended ? process.exitValue() : null)
                    .as("the exit code after:%n%s", printed)
                    .isEqualTo(exitCode);
            return printed;
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }
}
