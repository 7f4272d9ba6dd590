package dev.agentbridge.internal.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.UUID;

/** Tells whether anything in a directory has changed, without knowing any version control system. */
final class Fingerprint {
    private Fingerprint() {}

    /** Covers every name, size and time, except inside {@code .git}, where agents keep notes of their own. */
    static String of(Path directory) {
        long[] sum = {0};
        try {
            Files.walkFileTree(directory, new SimpleFileVisitor<>() {
                @Override
                public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
                    return folder.endsWith(".git") ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                    sum[0] += UUID.nameUUIDFromBytes(
                                    (file + " " + attributes.size() + " " + attributes.lastModifiedTime())
                                            .getBytes(UTF_8))
                            .getMostSignificantBits();
                    return FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult visitFileFailed(Path file, IOException unreadable) {
                    return FileVisitResult.CONTINUE;
                }
            });
        } catch (IOException e) {
            throw Disk.failure("read", directory, e);
        }
        return Long.toHexString(sum[0]);
    }
}
