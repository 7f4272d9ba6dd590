package dev.agentbridge.isolation.worktree;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.git.Git;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What would keep git from reading all of a worktree. Git passes over a directory that it cannot read and still exits with
 * 0, and it waits for ever on a named pipe in the place of a {@code .gitignore}. All paths are relative to the root.
 */
final class UnreadablePaths {
    private static final Set<PosixFilePermission> TO_READ_A_FILE = Set.of(PosixFilePermission.OWNER_READ);
    private static final Set<PosixFilePermission> TO_READ_A_DIRECTORY =
            Set.of(PosixFilePermission.OWNER_READ, PosixFilePermission.OWNER_EXECUTE);
    // Every system accepts a path of this length, so a shorter one that cannot be read has another problem.
    private static final int ALWAYS_SHORT_ENOUGH = 1000;

    /** Directories whose contents cannot be read. */
    final Set<String> unreadable = new TreeSet<>();

    /** Directories whose contents have paths longer than the system accepts. */
    final Set<String> tooDeep = new TreeSet<>();

    /** Named pipes, sockets and devices. */
    final Set<String> special = new TreeSet<>();

    private final Path root;
    private final boolean clearing;
    private FileTime lastChange = FileTime.fromMillis(0);

    private UnreadablePaths(Path root, boolean clearing) {
        this.root = root;
        this.clearing = clearing;
        Deque<Path> directories = new ArrayDeque<>(Platform.OS.isPosix() ? List.of(root) : List.of());
        while (!directories.isEmpty()) {
            read(directories.pop(), directories);
        }
    }

    /** Scans the worktree without changing it. */
    static UnreadablePaths findIn(Path root) {
        return new UnreadablePaths(root, false);
    }

    /**
     * Scans the worktree, restores the owner's read permissions, and removes special files, which have no content to
     * lose.
     */
    static UnreadablePaths findAndRepair(Path root) {
        return new UnreadablePaths(root, true);
    }

    /** Whether all of the worktree could be read, and nothing in it has changed since this moment. */
    boolean isUnchangedSince(FileTime moment) {
        return lastChange.compareTo(moment) < 0 && unreadable.isEmpty() && tooDeep.isEmpty() && special.isEmpty();
    }

    /** The special files that git would open. */
    List<String> specialFilesGitWouldOpen() {
        return special.stream().filter(path -> ("/" + path).contains("/.git")).toList();
    }

    /** The directories that git would pass over although they are not ignored. */
    List<String> skippedByGit(Git git) {
        return notIgnored(
                git, Stream.concat(unreadable.stream(), tooDeep.stream()).toList());
    }

    static List<String> notIgnored(Git git, Collection<String> paths) {
        if (paths.isEmpty()) {
            return List.of();
        }
        // The dot keeps a name that starts with a colon from being read as an option.
        String asked = paths.stream().map(path -> "./" + path + "\0").collect(joining());
        Set<String> ignored = Set.of(git.with("GIT_LITERAL_PATHSPECS", "0")
                .query(asked.getBytes(UTF_8), UTF_8, "check-ignore", "-z", "--stdin")
                .orElse("")
                .split("\0", -1));
        return paths.stream().filter(path -> !ignored.contains("./" + path)).toList();
    }

    private void read(Path directory, Deque<Path> directories) {
        try {
            if (directory.equals(root)) {
                inspect(root);
            }
            for (Path entry : Disk.entries(directory)) {
                if (inspect(entry)) {
                    directories.push(entry);
                }
            }
        } catch (NoSuchFileException removedMeanwhile) {
            // There is nothing left to read.
        } catch (IOException e) {
            boolean isTooDeep = !(e instanceof AccessDeniedException)
                    && directory.toString().length() > ALWAYS_SHORT_ENOUGH;
            (isTooDeep ? tooDeep : unreadable).add(relative(directory));
        }
    }

    /** Returns whether the path is a directory. */
    private boolean inspect(Path path) throws IOException {
        FileStatus status = FileStatus.of(path);
        lastChange = status.isUnchangedSince(lastChange) ? lastChange : status.changedAt();
        if (status.isSpecial()) {
            special.add(relative(path));
            if (clearing) {
                remove(path);
            }
        } else if (clearing && !status.isReadableByOwner()) {
            addPermissions(path, status.isDirectory() ? TO_READ_A_DIRECTORY : TO_READ_A_FILE);
        }
        return status.isDirectory();
    }

    private static void remove(Path path) throws IOException {
        if (!Files.isWritable(Disk.parent(path))) {
            addPermissions(Disk.parent(path), Set.of(PosixFilePermission.OWNER_WRITE));
        }
        Files.delete(path);
    }

    private static void addPermissions(Path path, Set<PosixFilePermission> more) throws IOException {
        Set<PosixFilePermission> permissions = new HashSet<>(Files.getPosixFilePermissions(path));
        permissions.addAll(more);
        Files.setPosixFilePermissions(path, permissions);
    }

    private String relative(Path path) {
        return path.equals(root) ? "." : root.relativize(path).toString();
    }
}
