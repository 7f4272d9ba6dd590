package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.AgentBridge;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One owner's machine for a test: a fresh home, state directory and repository, and a cleared environment. */
public final class Machine {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration PATIENCE = Duration.ofMinutes(6);

    public final Path root;
    public final Path home;
    public final Path state;
    public final Path project;
    public final Map<String, String> environment = new HashMap<>();

    /** How a command ended. */
    public record Result(int exitCode, String stdout, String stderr) {
        public Result expect(int expected) {
            assertThat(exitCode)
                    .as("exit code, with stdout:%n%s%nand stderr:%n%s", stdout, stderr)
                    .isEqualTo(expected);
            return this;
        }

        public JsonNode json() {
            try {
                return JSON.reader()
                        .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                        .readTree(stdout);
            } catch (IOException e) {
                throw new AssertionError("stdout is not one JSON document: " + stdout, e);
            }
        }
    }

    /** A command that is still running. */
    public record Running(Process process, Path stdout, Path stderr) {
        public Result await() throws IOException, InterruptedException {
            if (!process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                process.destroyForcibly();
                throw new AssertionError("the command did not end: " + Files.readString(stderr));
            }
            return new Result(
                    process.exitValue(),
                    new String(Files.readAllBytes(stdout), UTF_8),
                    new String(Files.readAllBytes(stderr), UTF_8));
        }
    }

    /** Makes the machine in a directory, with a repository whose one commit has a README.md. */
    public Machine(Path directory) throws IOException, InterruptedException {
        root = Files.createDirectories(directory).toRealPath();
        home = Files.createDirectory(root.resolve("home"));
        state = root.resolve("state");
        project = Files.createDirectory(root.resolve("project"));
        environment.putAll(Map.of(
                "HOME",
                home.toString(),
                "AGENT_BRIDGE_HOME",
                state.toString(),
                "PATH",
                "/usr/bin:/bin",
                "JAVA_HOME",
                System.getProperty("java.home"),
                "GIT_CONFIG_NOSYSTEM",
                "1",
                "AGENT_BRIDGE_ARCHIVE",
                "off"));
        git("init", "-q", "-b", "main");
        commit("README.md", "A project.\n");
    }

    /** The launcher of the package that the build made, for tests that run after packaging. */
    public static Path launcher() {
        return Path.of("target/unpacked", "agent-bridge-" + System.getProperty("bridge.version"), "bin/agent-bridge")
                .toAbsolutePath();
    }

    public void configure(Map<String, ?> configuration) throws IOException {
        JSON.writeValue(Files.createDirectories(state).resolve("config.json").toFile(), configuration);
    }

    public void commit(String file, String content) throws IOException, InterruptedException {
        Files.createDirectories(project.resolve(file).getParent());
        Files.writeString(project.resolve(file), content);
        git("add", "--", file);
        git("-c", "user.name=Owner", "-c", "user.email=owner@localhost", "commit", "-q", "-m", "Change " + file);
    }

    public String git(String... arguments) throws IOException, InterruptedException {
        return start("git", List.of(arguments)).await().expect(0).stdout();
    }

    /** Runs the packaged command to its end, in the project. */
    public Result run(String... arguments) throws IOException, InterruptedException {
        return start(arguments).await();
    }

    /** Starts the packaged command in the project. Its process is the JVM itself. */
    public Running start(String... arguments) throws IOException {
        return start(launcher().toString(), List.of(arguments));
    }

    public Running start(String program, List<String> arguments) throws IOException {
        Path stdout = Files.createTempFile(root, "stdout", ".txt");
        Path stderr = Files.createTempFile(root, "stderr", ".txt");
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(Stream.of(program), arguments.stream()).toList())
                .directory(project.toFile())
                .redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        Process process = builder.start();
        process.getOutputStream().close();
        return new Running(process, stdout, stderr);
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

    /** A builder for a bridge on this machine's state directory. */
    public AgentBridge.Builder bridge() {
        return AgentBridge.builder().environment(environment);
    }

    /** Asks again and again until there is an answer. The bound is only there so that a broken test ends. */
    public static <T> T eventually(String what, Callable<Optional<T>> question) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (System.nanoTime() - deadline < 0) {
            Optional<T> answer = question.call();
            if (answer.isPresent()) {
                return answer.get();
            }
            Thread.sleep(50);
        }
        throw new AssertionError("never happened: " + what);
    }
}
