package dev.agentbridge.internal.os;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;

/** Removes directory trees without following links or junctions, and without keeping the caller waiting on a large one. */
public final class Trash {
    private static final int REMOVED_WHILE_WAITING = 500;
    private static final String PREFIX = ".trash-";
    private static final int LONGEST_PATH_IN_TREE = 256;

    /** Build tools leave read-only directories behind, which rm cannot empty. */
    private static final String REMOVER = """
            exec </dev/null >/dev/null 2>&1
            rm -rf "$1" && exit
            find "$1" -type d ! -perm -700 -execdir chmod u+rwx {} ';'
            rm -rf "$1"
            """;

    private Trash() {}

    /** Renames the tree away at once, and then deletes it. A large tree's files may vanish a little later. */
    public static void remove(Path tree) {
        if (!Files.exists(tree, NOFOLLOW_LINKS)) {
            return;
        }
        try {
            empty(Disk.rename(tree, temporaryIn(Disk.parent(tree))), REMOVED_WHILE_WAITING);
        } catch (IOException e) {
            throw Disk.failure("remove", tree, e);
        }
    }

    /** A new path in a directory for something short-lived. If its process dies, {@link #sweep} removes it. */
    public static Path temporaryIn(Path directory) {
        return directory.resolve(PREFIX + Disk.randomId());
    }

    /** Deletes a tree where it is, which needs no room on the disk, and returns when it is gone. */
    public static void removeNow(Path tree) {
        try {
            delete(tree, Integer.MAX_VALUE);
        } catch (IOException e) {
            throw Disk.failure("remove", tree, e);
        }
    }

    /** Finishes the removals in this directory that were cut short. One that fails is thrown after the others are done. */
    public static void sweep(Path directory) {
        BridgeException failure = null;
        for (String name : Disk.names(directory)) {
            try {
                if (name.startsWith(PREFIX)) {
                    removeNow(directory.resolve(name));
                }
            } catch (BridgeException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private static void empty(Path tree, int mostFiles) throws IOException {
        if (!delete(tree, Platform.OS.isPosix() ? mostFiles : Integer.MAX_VALUE)) {
            // A process, unlike a thread, outlives a command that is about to exit. It ends by itself.
            Programs.start(
                            List.of(
                                    "/bin/sh",
                                    "-c",
                                    REMOVER,
                                    "agent-bridge-remover",
                                    tree.toAbsolutePath().toString()),
                            Map.of("PATH", "/usr/bin:/bin"),
                            Disk.parent(tree))
                    .getOutputStream()
                    .close();
        }
    }

    /** Deletes at most so many files, and returns whether the whole tree is gone. */
    private static boolean delete(Path tree, int mostFiles) throws IOException {
        Deque<Path> stack = new ArrayDeque<>(List.of(tree));
        for (int left = mostFiles; left > 0 && !stack.isEmpty(); left--) {
            Path path = stack.element();
            try {
                boolean isFolder = Links.isPlainDirectory(path);
                Platform.OS.makeRemovable(path, isFolder);
                List<Path> children = isFolder ? Disk.entries(path) : List.of();
                if (children.isEmpty()) {
                    Disk.whenFree(() -> Files.deleteIfExists(path));
                    stack.pop();
                } else if (isDeep(tree, path)) {
                    // Paths grow past what the system accepts, so a deep directory is moved to the top first.
                    Path moved = Disk.rename(path, tree.resolve(Disk.randomId()));
                    stack.pop();
                    stack.push(moved);
                } else {
                    children.forEach(stack::push);
                }
            } catch (NoSuchFileException removedByAnother) {
                stack.pop();
            }
        }
        return stack.isEmpty();
    }

    private static boolean isDeep(Path tree, Path path) {
        return path.toString().length() - tree.toString().length() > LONGEST_PATH_IN_TREE;
    }
}
