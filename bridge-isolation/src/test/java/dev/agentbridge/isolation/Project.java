package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Obstacle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A real repository with a linked worktree, both edited by shell scripts, in a home of their own. */
public final class Project {
    public static final String COMMIT =
            "git add -A && git -c user.name=Owner -c user.email=owner@localhost commit -q --allow-empty --no-gpg-sign --no-verify -m change";

    public final Path root;
    public final Path checkout;
    public final Path worktree;
    public final Map<String, String> environment;
    private String base = "";

    public Project(Path directory) throws IOException {
        root = Files.createDirectories(directory).toRealPath();
        checkout = Files.createDirectories(root.resolve("checkout"));
        worktree = root.resolve("worktree");
        environment = Map.of("HOME", root.toString(), "PATH", "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM", "1");
    }

    /** Commits what the script makes as the base, and adds the worktree. */
    public Project startWith(String script) {
        base = owner("git init -q -b main\n" + script + "\n" + COMMIT
                        + "\ngit worktree add -q --detach ../worktree\ngit rev-parse HEAD")
                .strip();
        return this;
    }

    public String owner(String script) {
        return shell(checkout, script);
    }

    public void ownerCommits(String script) {
        owner(script + "\n" + COMMIT);
    }

    public String agent(String script) {
        return shell(worktree, script);
    }

    public WorktreeApplier.Builder applier() {
        return WorktreeApplier.builder(checkout, worktree, base).environment(environment);
    }

    /** Applies, and requires that to succeed without touching the index. */
    public void apply(WorktreeApplier.Builder applier) {
        String index = read(".git/index");
        assertThat(applier.freeze().apply()).isInstanceOf(ApplyResult.Applied.class);
        assertThat(read(".git/index")).as("the index").isEqualTo(index);
    }

    public void apply() {
        apply(applier());
    }

    /** Applies, requires a refusal that leaves everything as it was, and gives each reason's paths. */
    public Map<Obstacle.Kind, List<String>> refusal(WorktreeApplier.Builder applier) {
        Map<String, String> before = state();
        ApplyResult result = applier.freeze().apply();
        assertThat(state()).isEqualTo(before);
        return reasons(result);
    }

    public Map<Obstacle.Kind, List<String>> refusal() {
        return refusal(applier());
    }

    public static Map<Obstacle.Kind, List<String>> reasons(ApplyResult result) {
        assertThat(result).isInstanceOf(ApplyResult.Refused.class);
        return ((ApplyResult.Refused) result)
                .obstacles().stream().collect(Collectors.toMap(Obstacle::kind, Obstacle::paths));
    }

    /** A file of the checkout, one character to a byte. */
    public String read(String path) {
        return describe(() -> Files.readString(checkout.resolve(path), ISO_8859_1));
    }

    /** The checkout's files, folders and index. */
    public Map<String, String> state() {
        Map<String, String> state = contents(checkout);
        state.put(".git/index", read(".git/index"));
        return state;
    }

    /** Everything below a directory but git's own files: each file's permissions and bytes, links and folders. */
    public static Map<String, String> contents(Path directory) {
        try (Stream<Path> all = Files.walk(directory)) {
            Map<String, String> contents = new TreeMap<>();
            all.filter(path -> !path.startsWith(directory.resolve(".git")) && !path.equals(directory))
                    .forEach(path -> contents.put(
                            directory.relativize(path).toString(),
                            describe(() -> Files.isSymbolicLink(path)
                                    ? "link to " + Files.readSymbolicLink(path)
                                    : Files.isDirectory(path)
                                            ? "folder"
                                            : PosixFilePermissions.toString(Files.getPosixFilePermissions(path)) + " "
                                                    + Files.readString(path, ISO_8859_1))));
            return contents;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String shell(Path directory, String script) {
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-ec", script)
                .directory(directory.toFile())
                .redirectError(root.resolve("stderr").toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        return describe(() -> {
            Process process = builder.start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.waitFor())
                    .as("%s%n%s", script, Files.readString(root.resolve("stderr"), ISO_8859_1))
                    .isZero();
            return output;
        });
    }

    private static String describe(Callable<String> reading) {
        try {
            return reading.call();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }
}
