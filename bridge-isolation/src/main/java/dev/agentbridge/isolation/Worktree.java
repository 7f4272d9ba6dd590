package dev.agentbridge.isolation;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A detached worktree of the owner's repository. */
record Worktree(Checkout checkout, Path root, SpareWorktrees spares) {

    /** Checks a commit out, and copies in the owner's submodules and the files that {@code .worktreeinclude} lists. */
    List<Submodules.Copy> create(String commit, Path scratch, Consumer<String> warnings) {
        // Adding a worktree makes git read the registrations of all others, and fail on a half-written one. So this
        // takes a lock.
        withWorktreeLock(() -> {
            try {
                Disk.directory(Disk.parent(root));
            } catch (IOException e) {
                throw Disk.failure("write", root, e);
            }
            return checkout.git()
                    .text("worktree", "add", "--quiet", "--no-checkout", "--detach", root.toString(), commit);
        });
        spares.furnish(this, commit);
        // Filters look for their keys in the git directory, so the owner's is the one that writes the files.
        checkout.gitForWorkTree(root).withIndex(index()).text("read-tree", "--reset", "-u", commit);
        spares.noteWritten(this, scratch);
        GitFilterFiles.link(checkout, registration());
        IncludedFiles.copy(checkout, root);
        return Submodules.fill(checkout, root, commit, scratch, warnings);
    }

    /** The directory that corresponds to the workspace. */
    Path directory() {
        if (Checkout.leadsThroughLink(root, checkout.prefix())) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "in these changes the workspace " + checkout.prefix() + " is a link; start afresh");
        }
        try {
            return Files.createDirectories(root.resolve(checkout.prefix()));
        } catch (IOException e) {
            throw Disk.failure("write", root, e);
        }
    }

    /**
     * The folder in which git registers this worktree. It is found without reading the worktree's {@code .git}, which
     * an agent can change.
     */
    Path registration() {
        return checkout.commonDirectory().resolve("worktrees").resolve(root.getFileName());
    }

    /** The worktree's own index, which an agent can change. */
    Path index() {
        return registration().resolve("index");
    }

    /** Runs a check in a fresh worktree of a commit, which is removed afterwards. */
    boolean check(String commit, Path scratch, Optional<Consumer<Path>> setup, Predicate<Path> check) {
        remove();
        try {
            create(commit, scratch, warning -> {});
            Path directory = directory();
            setup.ifPresent(commands -> commands.accept(directory));
            return check.test(directory);
        } finally {
            spares.takeBack(this, scratch);
            remove();
        }
    }

    /** Points the worktree at its repository again, after that has moved. */
    void relink() {
        Path link = root.resolve(".git");
        try {
            if (Files.isRegularFile(link, NOFOLLOW_LINKS) && Files.isDirectory(registration())) {
                Files.delete(link);
                Files.writeString(link, "gitdir: " + registration() + "\n", StandardOpenOption.CREATE_NEW);
            }
        } catch (IOException e) {
            throw Disk.failure("write", link, e);
        }
    }

    void remove() {
        Trash.remove(root);
        unregister();
    }

    /** Takes the worktree out of git's list, and leaves its files. */
    void unregister() {
        if (Files.exists(registration(), NOFOLLOW_LINKS)) {
            withWorktreeLock(() -> {
                Trash.remove(registration());
                Trash.sweep(Disk.parent(registration()));
                return Disk.parent(registration()).toFile().delete();
            });
        }
    }

    private <T> void withWorktreeLock(Supplier<T> work) {
        FileMutex.holding(
                checkout.commonDirectory().resolve("agent-bridge-worktrees.lock"),
                "another task to add or remove a worktree of " + checkout.top(),
                checkout.git().patience(),
                work);
    }
}
