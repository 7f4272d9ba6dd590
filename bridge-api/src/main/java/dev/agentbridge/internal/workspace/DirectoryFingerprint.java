package dev.agentbridge.internal.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Trees;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.function.BiConsumer;

/** Tells whether anything in a directory has changed, without knowing any version control system. */
public final class DirectoryFingerprint {
    private DirectoryFingerprint() {}

    /** Covers every name, size and time, except inside {@code .git}, where agents keep notes of their own. */
    public static String of(Path directory) {
        long[] sum = {0};
        visit(directory, (path, attributes) -> {
            if (!attributes.isDirectory()) {
                sum[0] += UUID.nameUUIDFromBytes(
                                (path + " " + attributes.size() + " " + attributes.lastModifiedTime()).getBytes(UTF_8))
                        .getMostSignificantBits();
            }
        });
        return Long.toHexString(sum[0]);
    }

    /** How long ago a file was last written, added or removed. Times in the future prove nothing, and are left out. */
    public static Duration sinceLastChange(Path directory) {
        Instant[] latest = {Instant.EPOCH};
        visit(directory, (path, attributes) -> {
            Instant time = attributes.lastModifiedTime().toInstant();
            if (time.isAfter(latest[0]) && !time.isAfter(Instant.now())) {
                latest[0] = time;
            }
        });
        return Duration.between(latest[0], Instant.now());
    }

    private static void visit(Path directory, BiConsumer<Path, BasicFileAttributes> visitor) {
        Trees.walk(directory, Integer.MAX_VALUE, folder -> !folder.endsWith(".git"), (path, attributes) -> {
            visitor.accept(path, attributes);
            return true;
        });
    }
}
