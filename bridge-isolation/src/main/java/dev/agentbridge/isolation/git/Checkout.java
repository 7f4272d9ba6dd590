package dev.agentbridge.isolation.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Links;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.spi.Supervision;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The owner's checkout.
 *
 * @param prefix the workspace's path relative to the top folder: empty, or ending in a slash
 */
public record Checkout(Git git, Path top, Path gitDirectory, Path commonDirectory, String prefix) {
    private static final String WITHOUT_WORKTREE = "run it in place";

    public static Checkout around(Path workspace, Map<String, String> environment, Supervision supervision) {
        Git git = Git.in(workspace, environment, supervision);
        List<String> options = List.of("--show-toplevel", "--absolute-git-dir", "--git-common-dir");
        List<String> found;
        try {
            found = List.of(git.text("rev-parse", options.get(0), options.get(1), options.get(2))
                    .split("\n", -1));
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.ISOLATION) {
                throw e;
            }
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    workspace + " is not in a git checkout that can be used ("
                            + e.getMessage().replaceFirst("(?s).*?fatal: ", "") + "); " + WITHOUT_WORKTREE,
                    e,
                    Remedy.RUN_IN_PLACE);
        }
        // A path that contains a line feed makes the output ambiguous, so then each path is asked for separately.
        List<Path> paths = (found.size() == 3
                        ? found.stream()
                        : options.stream().map(option -> git.text("rev-parse", option)))
                .map(path -> Platform.real(workspace.resolve(path)))
                .toList();
        String inside = Platform.relative(paths.get(0), Platform.real(workspace));
        return of(git, paths.get(0), paths.get(1), paths.get(2), inside.isEmpty() ? "" : inside + "/");
    }

    /** The checkout around a directory; empty if there is none that can be used. */
    public static Optional<Checkout> findAround(
            Path directory, Map<String, String> environment, Supervision supervision) {
        try {
            return Optional.of(around(directory, environment, supervision));
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.INVALID_REQUEST) {
                throw e;
            }
            return Optional.empty();
        }
    }

    public static Checkout of(Git git, Path top, Path gitDirectory, Path commonDirectory, String prefix) {
        // A workspace that was itself a linked worktree may be gone, while the changes are still in the repository.
        boolean present = Files.isDirectory(top) && Files.isDirectory(gitDirectory);
        return new Checkout(
                git.on(present ? gitDirectory : commonDirectory, present ? top : commonDirectory),
                top,
                gitDirectory,
                commonDirectory,
                prefix);
    }

    /** The same checkout, with git run in another caller's environment and under its supervision. */
    public Checkout with(Git other) {
        return of(other, top, gitDirectory, commonDirectory, prefix);
    }

    public String head() {
        return git.findCommit("HEAD")
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.INVALID_REQUEST,
                        top + " has no commit to start a worktree from; make one, or " + WITHOUT_WORKTREE,
                        Remedy.RUN_IN_PLACE));
    }

    public Path workspace() {
        return top.resolve(prefix);
    }

    /** The folder in which git looks for this checkout's hooks, which need not exist. */
    public Path hooksDirectory() {
        return git.asConfigured()
                .query("config", "--type=path", "core.hooksPath")
                .map(top::resolve)
                .orElse(commonDirectory.resolve("hooks"))
                .normalize();
    }

    /** The git directory, or the common one if the checkout was a linked worktree and is gone. */
    public Path usableGitDirectory() {
        return Files.isDirectory(gitDirectory) ? gitDirectory : commonDirectory;
    }

    /** Git that reads another work tree's files, with this checkout's configuration and filters and never that tree's own. */
    public Git gitForReading(Path workTree) {
        return Filters.forReading(git.on(usableGitDirectory(), workTree), git.directory());
    }

    /** Like {@link #gitForReading}, to write the files. */
    public Git gitForWriting(Path workTree) {
        return Filters.forWriting(git.on(usableGitDirectory(), workTree), git.directory());
    }

    /** A throwaway index that holds the checkout as it is now, uncommitted edits and new files included. */
    public TemporaryIndex snapshot(Path scratch) {
        TemporaryIndex index = TemporaryIndex.copyOf(git, scratch, gitDirectory.resolve("index"));
        try {
            index.addWorkTree(Set.of(), List.of());
            return index;
        } catch (BridgeException e) {
            index.close();
            throw e;
        }
    }

    /** The uncommitted paths, each with its git status, size and modification time. */
    public List<String> uncommitted() {
        return git
                .fields(
                        UTF_8,
                        "status",
                        "--porcelain",
                        "-z",
                        "--no-renames",
                        "--untracked-files=all",
                        "--ignore-submodules=dirty")
                .stream()
                .map(line -> {
                    File file = new File(top.toFile(), line.substring(3));
                    return line + " " + file.length() + " " + file.lastModified();
                })
                .toList();
    }

    /** What the checkout looks like, given its {@link #uncommitted} paths, so that a later change can be noticed. */
    public String fingerprint(List<String> uncommitted) {
        return fingerprint(git.findCommit("HEAD").orElse(""), uncommitted);
    }

    public static String fingerprint(String head, List<String> uncommitted) {
        return head + " " + uncommitted.hashCode();
    }

    /**
     * Runs work while {@link #uncommitted} is read on another thread, since in a large repository each takes about as long.
     * The work is given a way to wait for that list. The reading has ended when this returns.
     */
    public <T> T whileReadingStatus(Function<Supplier<List<String>>, T> work) {
        CompletableFuture<List<String>> status = CompletableFuture.supplyAsync(
                this::uncommitted, reading -> new Thread(reading, "agent-bridge-status").start());
        try {
            return work.apply(() -> {
                try {
                    return status.join();
                } catch (CompletionException e) {
                    throw e.getCause() instanceof BridgeException cause ? cause : e;
                }
            });
        } finally {
            status.handle((read, failure) -> true).join();
        }
    }

    /** Whether a link lies between a root and a path below it, or is the path. */
    public static boolean leadsThroughLink(Path root, String path) {
        Path step = root;
        for (String name : path.split("/", -1)) {
            step = step.resolve(name);
            if (Links.isLink(step)) {
                return true;
            }
        }
        return false;
    }
}
