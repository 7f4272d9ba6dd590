package dev.agentbridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.AgentBridge;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.OS;

/** One owner's machine for a test: a fresh home, state directory and repository, and a cleared environment. */
public class Machine {
    /** The build chooses one that the system has. */
    public static final String UTF_8_LOCALE = System.getenv().getOrDefault("LC_ALL", "C.UTF-8");

    /** The system's own programs, git among them. Windows has no such folder. */
    public static final String PATH = OS.WINDOWS.isCurrentOs() ? System.getenv("PATH") : "/usr/bin:/bin";

    private static final ObjectMapper JSON = new ObjectMapper();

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
            if (!process.waitFor(Polling.PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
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
    @SuppressWarnings("this-escape") // Its subclass has no state, and overrides nothing.
    public Machine(Path directory) throws IOException, InterruptedException {
        this(directory, true);
    }

    /** A machine whose project is an empty folder. */
    public static Machine withoutGit(Path directory) throws IOException, InterruptedException {
        return new Machine(directory, false);
    }

    @SuppressWarnings("this-escape") // Its subclasses have no state, and override nothing.
    private Machine(Path directory, boolean withGit) throws IOException, InterruptedException {
        root = Files.createDirectories(directory).toRealPath();
        home = Files.createDirectory(root.resolve("home"));
        state = root.resolve("state");
        project = Files.createDirectory(root.resolve("project"));
        environment.putAll(Map.of(
                "HOME",
                home.toString(),
                "AGENT_BRIDGE_HOME",
                state.toString(),
                "USERPROFILE",
                home.toString(),
                "PATH",
                PATH,
                "JAVA_HOME",
                System.getProperty("java.home"),
                "GIT_CONFIG_NOSYSTEM",
                "1",
                "AGENT_BRIDGE_ARCHIVE",
                "off"));
        Optional.ofNullable(System.getProperty("command.options"))
                .ifPresent(options -> environment.put("AGENT_BRIDGE_JAVA_OPTS", options));
        if (withGit) {
            git("init", "-q", "-b", "main");
            commit("README.md", "A project.\n");
        }
    }

    /** Unless the configuration speaks of the sandbox, that is off, so that a test runs alike with and without bubblewrap. */
    public void configure(Map<String, ?> configuration) throws IOException {
        Map<String, Object> all = new HashMap<>(configuration);
        all.putIfAbsent("sandbox", Map.of("enabled", false));
        // A running bridge would refuse the empty file that a write in place begins with.
        Path draft = Files.write(root.resolve("config.draft"), JSON.writeValueAsBytes(all));
        Files.move(draft, Files.createDirectories(state).resolve("config.json"), StandardCopyOption.ATOMIC_MOVE);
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

    /** A command in the project, with this machine's environment and nothing of the real one. */
    public ProcessBuilder process(List<String> command) {
        ProcessBuilder process = new ProcessBuilder(command).directory(project.toFile());
        process.environment().clear();
        process.environment().putAll(environment);
        return process;
    }

    public Running start(String program, List<String> arguments) throws IOException {
        return start(
                process(Stream.concat(Stream.of(program), arguments.stream()).toList()));
    }

    /** Starts a command with no input, and keeps its output in files. */
    public Running start(ProcessBuilder command) throws IOException {
        Path stdout = Files.createTempFile(root, "stdout", ".txt");
        Path stderr = Files.createTempFile(root, "stderr", ".txt");
        Process process = command.redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile())
                .start();
        process.getOutputStream().close();
        return new Running(process, stdout, stderr);
    }

    /** A builder for a bridge on this machine's state directory. */
    public AgentBridge.Builder bridge() {
        return AgentBridge.builder().environment(environment);
    }
}
