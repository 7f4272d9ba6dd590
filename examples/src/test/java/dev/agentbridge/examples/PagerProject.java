package dev.agentbridge.examples;

import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A machine whose repository has a broken pager and one test, which fails until the pager is fixed. */
public final class PagerProject extends Machine {
    public static final String BROKEN = "class Pager { int last = size; }\n";

    /** The script that starts the packaged examples. */
    public static final String LAUNCHER = Path.of("run").toAbsolutePath().toString();

    public PagerProject(Path directory) throws IOException, InterruptedException {
        super(directory);
        environment.putAll(Map.of("PATH", System.getenv("PATH"), "LC_ALL", UTF_8_LOCALE));
        configure(Map.of("default_agent", "scripted"));
        Files.writeString(project.resolve("mvnw"), "#!/bin/sh\ngrep -q 'size - 1' src/Pager.java\n");
        Files.setPosixFilePermissions(project.resolve("mvnw"), PosixFilePermissions.fromString("rwxr-xr-x"));
        git("add", "mvnw");
        commit("src/Pager.java", BROKEN);
    }

    public TaskRequest.Builder request(String text) {
        return TaskRequest.builder(text).workspace(project);
    }

    /** Makes the default agent a shell script, which needs nothing from the tests' class path. */
    public PagerProject withPlainAgent() throws IOException {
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

    /** Runs a command that has to succeed, and returns what it printed. */
    public String run(List<String> command) throws IOException, InterruptedException {
        return run(process(command), 0);
    }

    /** Runs a command that has to exit with this code, and returns what it printed. */
    public String run(ProcessBuilder command, int exitCode) throws IOException, InterruptedException {
        return start(command.redirectErrorStream(true)).await().expect(exitCode).stdout();
    }
}
