package dev.agentbridge.isolation.worktree;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.PrivateRepository;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A working copy of one commit, with a private repository.
 *
 * @param notes a folder out of the agent's reach, which holds that repository
 */
public record Worktree(Checkout checkout, Path root, Path notes) {

    /** Checks a commit out, copies in the owner's submodules and included files, and runs the setup. Returns the submodules. */
    public List<Submodules.Copy> create(String commit, Optional<Consumer<Path>> setup) {
        try {
            Files.createDirectory(Disk.directory(Disk.parent(root)).resolve(root.getFileName()));
            repository()
                    .create(checkout.git(), checkout.usableGitDirectory(), checkout.commonDirectory(), root, commit);
            linkTo(gitDirectory());
            // Filters look for their keys in the git directory, so the owner's is the one that writes the files.
            checkout.gitForWriting(root).withIndex(index()).text("read-tree", "--reset", "-u", commit);
            IncludedFiles.copy(checkout, root);
            List<Submodules.Copy> submodules = Submodules.fill(this, commit);
            Path directory = directory();
            if (setup.isPresent()) {
                setup.get().accept(directory);
                repository().takeBack();
                Submodules.afterSetup(this, commit, submodules);
            }
            return submodules;
        } catch (IOException e) {
            throw Disk.failure("write", root, e);
        }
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

    public PrivateRepository repository() {
        return new PrivateRepository(notes.resolve("repository-" + root.getFileName()));
    }

    /** The git directory, found without reading the worktree's {@code .git}, which an agent can change. */
    public Path gitDirectory() {
        return repository().exists() ? repository().gitDirectory() : registration();
    }

    /** The worktree's own index, which an agent can change. */
    Path index() {
        return gitDirectory().resolve("index");
    }

    /** Where the owner's repository lists a worktree that version 0.2.0 or an earlier one made. */
    Path registration() {
        return checkout.commonDirectory().resolve("worktrees").resolve(root.getFileName());
    }

    /** Runs a check in a fresh worktree of a commit, which is removed afterwards. */
    public boolean check(String commit, Optional<Consumer<Path>> setup, Predicate<Path> check) {
        remove();
        try {
            create(commit, setup);
            return check.test(directory());
        } finally {
            remove();
        }
    }

    /** Points the worktree at the owner's repository again, after that has moved. */
    public void relink() {
        try {
            if (Files.isDirectory(repository().gitDirectory())) {
                repository().linkTo(checkout.git(), checkout.gitDirectory(), checkout.commonDirectory());
            } else if (Files.isRegularFile(root.resolve(".git"), NOFOLLOW_LINKS) && Files.isDirectory(registration())) {
                linkTo(registration());
            }
        } catch (IOException e) {
            throw Disk.failure("write", root, e);
        }
    }

    public void remove() {
        Trash.remove(root);
        removeRepository();
    }

    public void removeRepository() {
        Trash.remove(repository().folder());
        Trash.remove(registration());
    }

    private void linkTo(Path gitDirectory) throws IOException {
        Path link = root.resolve(".git");
        Files.deleteIfExists(link);
        Files.writeString(
                link, "gitdir: " + Platform.withSlashes(gitDirectory.toString()) + "\n", StandardOpenOption.CREATE_NEW);
    }
}
