package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Linux, or macOS and its relatives. */
record Unix(boolean isLinux, ProcessTable processes) implements OperatingSystem {
    static Unix linux() {
        return new Unix(
                true,
                new UnixProcessTable(
                        Files.exists(Path.of("/proc/self/environ")) ? new ProcListing() : new PsListing()));
    }

    static Unix macOs() {
        return new Unix(false, new UnixProcessTable(new PsListing()));
    }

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
    public boolean canName(String path) {
        return true;
    }

    @Override
    public boolean isLink(BasicFileAttributes attributes) {
        return attributes.isSymbolicLink();
    }

    @Override
    public boolean mayBeInUse(IOException failure) {
        return false;
    }

    @Override
    public void makeRemovable(Path path, boolean isFolder) throws IOException {
        if (isFolder && !(Files.isReadable(path) && Files.isWritable(path) && Files.isExecutable(path))) {
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
        }
    }

    @Override
    public boolean reportsFileChanges() {
        return isLinux;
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
    public boolean namesProgram(String word, String program) {
        // Where file names ignore case, so do the names of programs.
        String whole = "/" + word;
        return whole.regionMatches(!isLinux, word.length() - program.length(), "/" + program, 0, program.length() + 1);
    }

    @Override
    public List<String> commandFor(Path program, Map<String, String> environment) {
        return List.of(program.toString());
    }

    @Override
    public List<String> shellCommand(String command) {
        return List.of("/bin/sh", "-c", command);
    }

    @Override
    public Map<String, String> shellVariables() {
        return Map.of();
    }

    @Override
    public List<String> forJdk(List<String> words) {
        return words;
    }
}
