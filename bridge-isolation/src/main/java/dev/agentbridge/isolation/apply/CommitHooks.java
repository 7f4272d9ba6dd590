package dev.agentbridge.isolation.apply;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.isolation.worktree.Worktree;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The owner's hooks for one commit. Those that come before it run in a throwaway worktree that has the commit staged, so a hook that
 * edits files and then refuses leaves the checkout as it was. Not thread-safe.
 */
public final class CommitHooks implements AutoCloseable {
    private static final String OWN_FOLDER = ".agent-bridge-commit";
    private static final String POST_COMMIT = "post-commit";
    private static final int LONGEST_MESSAGE = 16 << 20;

    /** The commit as the hooks left it: its message, and what they staged on top of its tree. */
    record Draft(String message, List<Delta> edits) {}

    private final Worktree worktree;
    private final Checkout checkout;
    private final Optional<Consumer<Path>> setup;
    private final IsolatedWorkspace.HookRunner runner;
    private final Consumer<String> warnings;
    private final Path owners;

    public CommitHooks(
            Worktree worktree,
            Optional<Consumer<Path>> setup,
            IsolatedWorkspace.HookRunner runner,
            Consumer<String> warnings) {
        this.worktree = worktree;
        this.checkout = worktree.checkout();
        this.setup = setup;
        this.runner = runner;
        this.warnings = warnings;
        this.owners = checkout.hooksDirectory();
    }

    /** Runs the hooks that may refuse or alter a commit of this tree. A refusal goes to the obstacles. */
    Draft before(String tree, String head, String message, ObstacleCollector obstacles) {
        List<List<String>> calls = Stream.of(
                        List.of("pre-commit"),
                        List.of("prepare-commit-msg", "--", OWN_FOLDER + "/message", "message"),
                        List.of("commit-msg", "--", OWN_FOLDER + "/message"))
                .filter(call -> exists(call.get(0)))
                .toList();
        if (calls.isEmpty()) {
            return new Draft(message, List.of());
        }
        Path hooks = prepare(checkout.git().commit(tree, head, "A commit for the hooks to see"), head);
        Path file = worktree.root().resolve(OWN_FOLDER).resolve("message");
        try {
            Files.writeString(file, message.strip() + "\n", StandardOpenOption.CREATE_NEW);
        } catch (IOException e) {
            throw Disk.failure("write", file, e);
        }
        for (List<String> call : calls) {
            Optional<Obstacle> refusal = run(call, hooks, worktree.root());
            if (refusal.isPresent()) {
                obstacles.add(refusal.get());
                return new Draft(message, List.of());
            }
        }
        String edited = Trees.readRegularFile(file, LONGEST_MESSAGE).orElse("");
        if (edited.isBlank() || edited.contains("\0")) {
            obstacles.addGeneral(Obstacle.Kind.HOOK, "the hooks left no commit message; correct them, or skip them");
        }
        worktree.repository().takeBack();
        return new Draft(edited, stagedSince(tree));
    }

    /** The commit stands whatever this hook does, so its failure is a warning. */
    void after(String commit) {
        if (!exists(POST_COMMIT)) {
            return;
        }
        try {
            Optional<Obstacle> failure = runner.isSandboxed()
                    ? run(List.of(POST_COMMIT), prepare(commit, commit), worktree.root())
                    : run(List.of(POST_COMMIT), owners, checkout.top());
            failure.ifPresent(failed -> warnings.accept("the commit was made, but its post-commit hook failed"));
        } catch (BridgeException e) {
            warnings.accept("the commit was made, but its post-commit hook could not run: " + e.getMessage());
        }
    }

    @Override
    public void close() {
        worktree.remove();
    }

    private boolean exists(String hook) {
        return Files.isRegularFile(owners.resolve(hook)) && Files.isExecutable(owners.resolve(hook));
    }

    /** Makes a worktree with one commit's files staged, and the owner's branch at another. Returns its folder of hooks. */
    private Path prepare(String staged, String head) {
        worktree.remove();
        // Outside a sandbox, the owner's installed tools can be linked to, which is what a hook would find in the
        // checkout.
        boolean links = !runner.isSandboxed() && Platform.OS.isPosix();
        worktree.create(staged, links ? Optional.empty() : setup);
        Path root = worktree.root();
        try {
            Trash.remove(root.resolve(OWN_FOLDER));
            Files.writeString(Files.createDirectory(root.resolve(OWN_FOLDER)).resolve(".gitignore"), "*\n");
            if (links) {
                linkIgnoredFiles();
            }
            Git git = worktree.repository().git(checkout.git()).withBridgeIdentity();
            checkout.git()
                    .query("symbolic-ref", "-q", "HEAD")
                    .ifPresent(branch -> git.text("symbolic-ref", "HEAD", branch));
            git.text("update-ref", "HEAD", head);
            return placeHooks();
        } catch (IOException e) {
            throw Disk.failure("write", root, e);
        }
    }

    /** Hooks in the checkout keep their place, since they find their neighbours by it. They are the owner's, and never the task's. */
    private Path placeHooks() throws IOException {
        boolean inCheckout = owners.startsWith(checkout.top())
                && !owners.equals(checkout.top())
                && !owners.startsWith(checkout.top().resolve(".git"));
        if (!inCheckout && !runner.isSandboxed()) {
            return owners;
        }
        String place = inCheckout ? Platform.relative(checkout.top(), owners) : OWN_FOLDER + "/hooks";
        Path copy = worktree.root().resolve(place);
        if (Checkout.leadsThroughLink(worktree.root(), place)) {
            if (!runner.isSandboxed()) {
                return copy;
            }
            copy = worktree.root().resolve(OWN_FOLDER + "/hooks");
        }
        Trash.remove(copy);
        Files.createDirectories(copy);
        for (String name : Disk.names(owners)) {
            Trees.copyRegularFiles(Platform.real(owners.resolve(name)), copy.resolve(name));
        }
        return copy;
    }

    private void linkIgnoredFiles() throws IOException {
        StringBuilder excluded = new StringBuilder("\n");
        for (String listed : checkout.git()
                .fields(UTF_8, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")) {
            String path = listed.replaceFirst("/$", "");
            Path link = worktree.root().resolve(path);
            if (!Checkout.leadsThroughLink(worktree.root(), path)
                    && Files.isDirectory(Disk.parent(link))
                    && !Files.exists(link, NOFOLLOW_LINKS)) {
                Files.createSymbolicLink(link, checkout.top().resolve(path));
                // A pattern for a folder does not match a link to one.
                excluded.append('/')
                        .append(path.replaceAll("[\\\\*?\\[ ]", "\\\\$0"))
                        .append('\n');
            }
        }
        Files.writeString(
                worktree.gitDirectory().resolve("info/exclude"),
                excluded,
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND);
    }

    /** The index says only which paths a hook has staged. Their contents are read from the files, as in a freeze. */
    private List<Delta> stagedSince(String tree) {
        List<String> paths = worktree.repository()
                .git(checkout.git())
                .fields(ISO_8859_1, "diff-index", "--cached", "-z", "--name-only", "--no-renames", tree);
        if (paths.isEmpty()) {
            return List.of();
        }
        try (TemporaryIndex index =
                TemporaryIndex.ofTree(checkout.gitForReading(worktree.root()), worktree.notes(), tree)) {
            index.git()
                    .runWithInput(paths, ISO_8859_1, "update-index", "--add", "--remove", "--replace", "-z", "--stdin");
            return Delta.between(checkout.git(), tree, index.writeTree());
        }
    }

    private Optional<Obstacle> run(List<String> call, Path hooks, Path directory) {
        Map<String, String> variables = new HashMap<>(checkout.git().identity());
        variables.put("GIT_EDITOR", ":");
        List<String> command = new ArrayList<>(
                List.of(checkout.git().program().toString(), "-c", "core.hooksPath=" + hooks, "hook", "run"));
        command.addAll(call);
        return runner.run(call.get(0), command, variables, directory);
    }
}
