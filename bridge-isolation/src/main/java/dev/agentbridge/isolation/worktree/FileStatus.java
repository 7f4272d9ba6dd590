package dev.agentbridge.isolation.worktree;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.os.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;

/**
 * What a Unix file system says of a file, or of a link itself.
 *
 * @param mode its type and permissions
 * @param changedAt when it was last written, linked, renamed or given another mode. No program can set this time back
 */
record FileStatus(int mode, FileTime changedAt) {
    private static final int TYPE = 0xF000;
    private static final int DIRECTORY = 0x4000;
    private static final int REGULAR = 0x8000;
    private static final int LINK = 0xA000;
    private static final int OWNER_READS = 0x100;
    private static final int OWNER_ENTERS = 0x40;

    static FileStatus of(Path path) throws IOException {
        Map<String, Object> read = Files.readAttributes(path, "unix:mode,ctime", NOFOLLOW_LINKS);
        return new FileStatus((int) requireNonNull(read.get("mode")), (FileTime) requireNonNull(read.get("ctime")));
    }

    /** Whether change times tell of every change in a folder. On tmpfs, a write through a memory mapping need not move one. */
    static boolean showsEveryChangeIn(Path folder) throws IOException {
        return Platform.OS.isPosix() && !Files.getFileStore(folder).type().equals("tmpfs");
    }

    /** Two changes within one tick of the file system's clock have the same time, so this errs towards "no". */
    boolean isUnchangedSince(FileTime moment) {
        return changedAt.compareTo(moment) < 0;
    }

    boolean isDirectory() {
        return (mode & TYPE) == DIRECTORY;
    }

    /** Whether it is a named pipe, a socket or a device. */
    boolean isSpecial() {
        return !isDirectory() && (mode & TYPE) != REGULAR && (mode & TYPE) != LINK;
    }

    boolean isReadableByOwner() {
        int needed = isDirectory() ? OWNER_READS | OWNER_ENTERS : OWNER_READS;
        return (mode & TYPE) == LINK || (mode & needed) == needed;
    }
}
