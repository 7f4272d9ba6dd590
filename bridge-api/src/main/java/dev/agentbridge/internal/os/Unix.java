package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Linux, macOS and their relatives. They differ only in how much their process table tells. */
record Unix(ProcessTable processes) implements OperatingSystem {
    @Override
    public boolean isPosix() {
        return true;
    }

    @Override
    public String homeVariable() {
        return "HOME";
    }

    @Override
    public boolean canEncode(String text) {
        boolean utf8 = System.getProperty("sun.jnu.encoding", "UTF-8").equalsIgnoreCase("UTF-8")
                && Charset.defaultCharset().equals(UTF_8);
        return utf8 || text.chars().allMatch(c -> c <= 0x7f);
    }

    @Override
    public Optional<Path> findProgram(String name, Map<String, String> environment) {
        Stream<Path> candidates = name.contains("/")
                ? Stream.of(Platform.expand(name, environment).toAbsolutePath())
                : Platform.inDirectories(
                        Stream.of(environment.getOrDefault("PATH", "").split(":", -1)), name);
        return candidates
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }

    @Override
    public List<String> commandFor(Path program, Map<String, String> environment) {
        return List.of(program.toString());
    }

    @Override
    public List<String> shellCommand(String command, Map<String, String> environment) {
        return List.of("/bin/sh", "-c", command);
    }
}
