package dev.agentbridge.isolation.worktree;

import dev.agentbridge.internal.os.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.function.Supplier;

/**
 * Tells when a worktree's last freeze began, and which tree it gave. While nothing has changed since, git need not read the
 * worktree again to find that it holds no later edit.
 */
record FreezeMark(Worktree worktree, Path notes) {
    /** Runs a freeze, which gives a tree. */
    String around(Supplier<String> freeze) {
        try {
            Files.deleteIfExists(result());
            Files.writeString(beginning(), "The change time of this file is when the last freeze began.");
            String tree = freeze.get();
            Files.writeString(result(), tree);
            return tree;
        } catch (IOException e) {
            throw Disk.failure("write", notes, e);
        }
    }

    /** Whether the worktree, as it was just scanned, is certain to hold this commit's files. */
    boolean stillHolds(String frozen, UnreadablePaths scan) {
        try {
            if (!Files.exists(result()) || !FileStatus.showsEveryChangeIn(worktree.root())) {
                return false;
            }
            FileTime began = FileStatus.of(beginning()).changedAt();
            // The index counts too, since adding an ignored file to it makes that file a change.
            return scan.isUnchangedSince(began)
                    && FileStatus.of(worktree.index()).isUnchangedSince(began)
                    && Files.readString(result())
                            .equals(worktree.checkout().git().treeOf(frozen));
        } catch (IOException unknown) {
            return false;
        }
    }

    private Path beginning() {
        return notes.resolve("freeze-began");
    }

    private Path result() {
        return notes.resolve("freeze-result");
    }
}
