package dev.agentbridge.isolation;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.os.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Picks from a used worktree the tracked files that nothing has touched since git wrote them. It goes by the time of a file's
 * last status change, which every write, link, rename or change of mode moves, and which no program can set back. A folder that
 * was touched is never kept, since its own mode or attributes may have changed. Not thread-safe.
 */
final class UntouchedFiles {
    private static final int TYPE_BITS = 0xF000;
    private static final int DIRECTORY = 0x4000;

    /** A file's type and permissions, and when anything about it last changed. */
    record Status(int mode, FileTime changedAt) {
        static Status of(Path path) throws IOException {
            Map<String, Object> read = Files.readAttributes(path, "unix:mode,ctime", NOFOLLOW_LINKS);
            return new Status((int) requireNonNull(read.get("mode")), (FileTime) requireNonNull(read.get("ctime")));
        }

        boolean isDirectory() {
            return (mode & TYPE_BITS) == DIRECTORY;
        }
    }

    private final Set<String> files;
    private final Set<String> folders = new HashSet<>();
    private final FileTime writtenBefore;
    private final Path target;
    private final int newFolderMode;

    private UntouchedFiles(List<String> tracked, FileTime writtenBefore, Path target) throws IOException {
        this.files = new HashSet<>(tracked);
        this.writtenBefore = writtenBefore;
        this.target = target;
        this.newFolderMode = Status.of(target).mode();
        for (String path : tracked) {
            int slash = path.lastIndexOf('/');
            while (slash > 0 && folders.add(path.substring(0, slash + 1))) {
                slash = path.lastIndexOf('/', slash - 1);
            }
        }
    }

    /** On tmpfs, a write through a memory mapping need not move any of a file's times. */
    static boolean canBeToldIn(Path folder) throws IOException {
        return folder.getFileSystem().supportedFileAttributeViews().contains("unix")
                && !Files.getFileStore(folder).type().equals("tmpfs");
    }

    /** Moves the untouched folders, with only their untouched files, from one tree into a folder that was just made. */
    static void move(Path used, Path target, List<String> tracked, FileTime writtenBefore) throws IOException {
        if (Status.of(used).isDirectory()) {
            new UntouchedFiles(tracked, writtenBefore, target).sift(used, "", false);
        }
    }

    /** Returns whether the folder can be kept as it is now. If it cannot, the folders in it that can have been moved. */
    private boolean sift(Path folder, String prefix, boolean isUntouched) throws IOException {
        boolean whole = isUntouched;
        List<Path> wholeFolders = new ArrayList<>();
        for (Path entry :
                Files.isReadable(folder) && Files.isExecutable(folder) ? Disk.entries(folder) : List.<Path>of()) {
            String path = prefix + entry.getFileName();
            Status status = Status.of(entry);
            boolean isOld = status.changedAt().compareTo(writtenBefore) < 0;
            if (!status.isDirectory()) {
                if (whole && !(isOld && files.contains(path))) {
                    Files.delete(entry);
                }
            } else if (folders.contains(path + "/")
                    && sift(entry, path + "/", isOld && status.mode() == newFolderMode)) {
                wholeFolders.add(entry);
            } else {
                whole = false;
            }
        }
        if (!whole && !wholeFolders.isEmpty() && Files.isWritable(folder)) {
            Path parent = Files.createDirectories(target.resolve(prefix));
            for (Path entry : wholeFolders) {
                Files.move(entry, parent.resolve(entry.getFileName()), StandardCopyOption.ATOMIC_MOVE);
            }
        }
        return whole;
    }
}
