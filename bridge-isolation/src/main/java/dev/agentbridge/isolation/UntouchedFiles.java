package dev.agentbridge.isolation;

import dev.agentbridge.internal.os.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Picks from a used worktree the tracked files that nothing has touched since git wrote them, going by their {@link FileStatus}.
 * A folder that was touched is never kept, since its own mode or attributes may have changed. Not thread-safe.
 */
final class UntouchedFiles {
    /** How closely to look. */
    enum Check {
        EVERY_FILE,
        /** For files that have been picked before. Git rewrites one that was edited since, and only misses what it does not track. */
        ONLY_FOLDERS
    }

    private final Set<String> files;
    private final Set<String> folders = new HashSet<>();
    private final FileTime writtenBefore;
    private final Path target;
    private final Check check;
    private final int newFolderMode;

    private UntouchedFiles(List<String> tracked, FileTime writtenBefore, Path target, Check check) throws IOException {
        this.check = check;
        this.files = new HashSet<>(tracked);
        this.writtenBefore = writtenBefore;
        this.target = target;
        this.newFolderMode = FileStatus.of(target).mode();
        for (String path : tracked) {
            int slash = path.lastIndexOf('/');
            while (slash > 0 && folders.add(path.substring(0, slash + 1))) {
                slash = path.lastIndexOf('/', slash - 1);
            }
        }
    }

    /** Moves the untouched folders, with only their untouched files, from one tree into a folder that was just made. */
    static void move(Path used, Path target, List<String> tracked, FileTime writtenBefore, Check check)
            throws IOException {
        if (FileStatus.of(used).isDirectory()) {
            new UntouchedFiles(tracked, writtenBefore, target, check).sift(used, "", false);
        }
    }

    /** Returns whether the folder can be kept as it is now. If it cannot, the folders in it that can have been moved. */
    private boolean sift(Path folder, String prefix, boolean isUntouched) throws IOException {
        boolean whole = isUntouched;
        List<Path> wholeFolders = new ArrayList<>();
        for (Path entry :
                Files.isReadable(folder) && Files.isExecutable(folder) ? Disk.entries(folder) : List.<Path>of()) {
            String path = prefix + entry.getFileName();
            if (check == Check.ONLY_FOLDERS && files.contains(path)) {
                continue;
            }
            FileStatus status = FileStatus.of(entry);
            boolean isOld = status.isUnchangedSince(writtenBefore);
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
