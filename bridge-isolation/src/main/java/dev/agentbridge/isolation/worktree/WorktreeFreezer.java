package dev.agentbridge.isolation.worktree;

import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Freezes a worktree: stores its files as a git tree, which later edits cannot affect. Both a task and {@code
 * WorktreeApplier} freeze through this class. Git silently skips what it cannot read, so call {@link #makeReadable} or
 * {@link #requireReadable} first.
 *
 * @param root the worktree's top folder
 * @param scratch a folder for temporary files
 */
public record WorktreeFreezer(Checkout checkout, Path root, Path scratch) {
    /** Repairs permissions and removes special files, in a worktree that belongs to the bridge. */
    void makeReadable(Git git, Consumer<String> warnings) {
        UnreadablePaths found = UnreadablePaths.findAndRepair(root);
        List<String> unreadable = UnreadablePaths.notIgnored(git, found.unreadable);
        if (!unreadable.isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "these directories cannot be read: " + PathScope.summarize(unreadable)
                            + "; make them yours, or remove them");
        }
        List<String> special = UnreadablePaths.notIgnored(git, found.special);
        if (!special.isEmpty()) {
            warnings.accept("git cannot store named pipes or sockets, so these were removed from the worktree: "
                    + PathScope.summarize(special));
        }
        List<String> tooDeep = UnreadablePaths.notIgnored(git, found.tooDeep);
        if (!tooDeep.isEmpty()) {
            warnings.accept(
                    "the paths in these directories are too long for git, so what they hold is only in the worktree: "
                            + PathScope.summarize(tooDeep));
        }
    }

    /** Throws if git could not read all of the worktree. This changes nothing, so it suits somebody else's worktree. */
    public void requireReadable(Git git) {
        UnreadablePaths found = UnreadablePaths.findIn(root);
        List<String> unreadable =
                found.specialFilesGitWouldOpen().isEmpty() ? found.skippedByGit(git) : found.specialFilesGitWouldOpen();
        if (!unreadable.isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "git cannot read " + PathScope.summarize(unreadable) + " in " + root
                            + "; make it readable, or remove it");
        }
    }

    /**
     * Updates a temporary index from the worktree's files, and returns the tree that it then holds. The worktree is only
     * read. A nested repository or an edited submodule is stored as a submodule pointer, so that an apply refuses it.
     *
     * @param index holds the files as they were before the changes
     * @param start the commit that the worktree started from
     * @param excluded the paths that do not count as changes, in Latin-1
     * @param submodules the submodules that the bridge filled with plain files
     */
    public String freeze(
            TemporaryIndex index,
            String start,
            StagedEntries staged,
            Set<String> excluded,
            List<Submodules.Copy> submodules,
            Consumer<String> warnings) {
        List<String> repositories = Stream.concat(
                        index.addWorkTree(excluded, staged.added()).stream(),
                        Submodules.edited(checkout, root, submodules, scratch).stream())
                .toList();
        repositories.forEach(
                path -> warnings.accept(
                        path
                                + " is a submodule or a repository of its own, whose files cannot be applied; they are in the worktree"));
        return index.put(staged.pointers().stream()
                        .filter(pointer -> !excluded.contains(pointer.path() + "/"))
                        .toList())
                .putSubmodulePointers(repositories, start)
                .writeTree();
    }
}
