package dev.agentbridge.internal.os;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;

/** Removes directory trees without following links, and without keeping the caller waiting on a large one. */
public final class Trash {
    private static final int REMOVED_WHILE_WAITING = 500;
    private static final String PREFIX = ".trash-";
    private static final Path RM = Path.of("/bin/rm");

    private Trash() {}

    /** Frees the name at once. A large tree's files may vanish a little later. */
    public static void remove(Path tree) {
        if (!Files.exists(tree, NOFOLLOW_LINKS)) {
            return;
        }
        try {
            empty(
                    Files.move(tree, tree.resolveSibling(PREFIX + Disk.randomId()), StandardCopyOption.ATOMIC_MOVE),
                    REMOVED_WHILE_WAITING);
        } catch (IOException e) {
            throw Disk.failure("remove", tree, e);
        }
    }

    /** Finishes the removals in this directory that were cut short. */
    public static void sweep(Path directory) {
        for (String name : Disk.names(directory)) {
            try {
                if (name.startsWith(PREFIX)) {
                    empty(directory.resolve(name), Integer.MAX_VALUE);
                }
            } catch (IOException e) {
                throw Disk.failure("remove", directory.resolve(name), e);
            }
        }
    }

    private static void empty(Path tree, int patience) throws IOException {
        if (delete(tree, Files.isExecutable(RM) ? patience : Integer.MAX_VALUE) < 0) {
            // A process, unlike a thread, outlives a command that is about to exit.
            Process rm =
                    Programs.start(List.of(RM.toString(), "-rf", "--", tree.toString()), Map.of(), Disk.parent(tree));
            rm.getOutputStream().close();
        }
    }

    /** Returns how much of the budget is left, or a negative number if it ran out. */
    private static int delete(Path path, int budget) throws IOException {
        int left = budget;
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            // Build tools leave read-only directories behind.
            File folder = path.toFile();
            folder.setReadable(true);
            folder.setWritable(true);
            folder.setExecutable(true);
            try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
                for (Path child : children) {
                    left = delete(child, left);
                    if (left < 0) {
                        return left;
                    }
                }
            } catch (NoSuchFileException removedByAnother) {
                return left;
            }
        }
        Files.deleteIfExists(path);
        return left - 1;
    }
}
