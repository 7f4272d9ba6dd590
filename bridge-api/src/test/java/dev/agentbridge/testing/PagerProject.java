package dev.agentbridge.testing;

import dev.agentbridge.model.TaskRequest;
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

    public String pager() throws IOException {
        return Files.readString(project.resolve("src/Pager.java"));
    }

    /** The command that starts a main class on the tests' class path. */
    public static List<String> java(Class<?> main, String... arguments) {
        return java(System.getProperty("java.class.path"), main, arguments);
    }

    /** The command that starts a main class on another class path. */
    public static List<String> java(String classPath, Class<?> main, String... arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return Stream.concat(
                        Stream.of(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, main.getName()),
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
