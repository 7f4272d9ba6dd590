package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.BridgeException;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** Private, durable files, and errors that say what to do. Nothing here reacts to a thread's interrupt. */
public final class Disk {
    private static final long ROOM_FOR_A_RECORD = 32 << 20;
    private static final Duration TIME_FOR_OTHERS = Duration.ofSeconds(3);

    /** A step on a file, which can be repeated if it fails. */
    public interface Step<T> {
        T run() throws IOException;
    }

    private Disk() {}

    /**
     * Runs a step, and repeats it for a few seconds while another program may have the file open. On Windows a reader, a virus
     * scanner or an indexer keeps a file from being replaced or deleted, and a file that is being replaced cannot be opened.
     */
    public static <T> T whenFree(Step<T> step) throws IOException {
        long start = System.nanoTime();
        while (true) {
            try {
                return step.run();
            } catch (IOException e) {
                if (!Platform.OS.mayBeInUse(e) || System.nanoTime() - start > TIME_FOR_OTHERS.toNanos()) {
                    throw e;
                }
                // An uneven pause cannot fall into step with a reader that polls.
                Platform.pause(Duration.ofMillis(ThreadLocalRandom.current().nextInt(1, 10)));
            }
        }
    }

    /** Renames a file or a folder in one step, over a file that may be there. */
    public static Path rename(Path from, Path to) throws IOException {
        return whenFree(() -> Files.move(from, to, StandardCopyOption.ATOMIC_MOVE));
    }

    /** Makes a directory and its parents, readable by their owner only. */
    public static Path directory(Path directory) throws IOException {
        if (Files.isDirectory(directory)) {
            return directory;
        }
        return Platform.OS.isPosix()
                ? Files.createDirectories(directory, mode("rwx------"))
                : Files.createDirectories(directory);
    }

    /** Makes an empty file, readable by its owner only. Returns false if it exists. */
    public static boolean create(Path file) throws IOException {
        directory(parent(file));
        try {
            if (Platform.OS.isPosix()) {
                Files.createFile(file, mode("rw-------"));
            } else {
                whenFree(() -> Files.createFile(file));
            }
            return true;
        } catch (FileAlreadyExistsException exists) {
            return false;
        }
    }

    /** Replaces a file so that readers, and a later boot, see all of the old content or all of the new. */
    public static void replace(Path file, String content) throws IOException {
        replace(file, content.getBytes(UTF_8));
    }

    /** Like {@link #replace(Path, String)}, for a caller that can do nothing about a failure but report it. */
    public static void store(Path file, String content) {
        try {
            replace(file, content);
        } catch (IOException e) {
            throw failure("write", file, e);
        }
    }

    /** Like {@link #replace(Path, String)}, with bytes. */
    public static void replace(Path file, byte[] content) throws IOException {
        replace(file, content, file.resolveSibling("." + file.getFileName() + "." + randomId() + ".tmp"));
    }

    /** Like {@link #replace(Path, String)}, through a draft on the same file system that nobody else is writing. */
    public static void replace(Path file, String content, Path draft) throws IOException {
        replace(file, content.getBytes(UTF_8), draft);
    }

    private static void replace(Path file, byte[] content, Path draft) throws IOException {
        directory(parent(file));
        try {
            // After a power loss, an old draft may be a hard link to the real file, so it is deleted and never
            // overwritten.
            draft.toFile().delete();
            create(draft);
            try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
                out.write(content);
                out.getFD().sync();
            }
            rename(draft, file);
        } finally {
            Files.deleteIfExists(draft);
        }
        syncDirectory(parent(file));
    }

    /** Makes a directory's entries durable, where the platform can. */
    public static void syncDirectory(Path directory) throws IOException {
        if (Platform.OS.isPosix()) {
            // Unlike a FileChannel, this kind is not closed by an interrupt.
            try (AsynchronousFileChannel channel = AsynchronousFileChannel.open(directory, StandardOpenOption.READ)) {
                channel.force(true);
            }
        }
    }

    /** A file's text, or empty when there is no such file. */
    public static Optional<String> read(Path file) {
        try {
            return whenFree(() -> {
                try (InputStream in = new FileInputStream(file.toFile())) {
                    return Optional.of(new String(in.readAllBytes(), UTF_8));
                } catch (FileNotFoundException e) {
                    // Where it cannot even be told whether the file is there, it may be in the middle of being
                    // replaced.
                    if (Files.exists(file) || (Platform.OS.mayBeInUse(e) && !Files.notExists(file))) {
                        throw e;
                    }
                    return Optional.empty();
                }
            });
        } catch (IOException e) {
            throw failure("read", file, e);
        }
    }

    /** The names in a directory, or none when there is no such directory. */
    public static List<String> names(Path directory) {
        String[] names = directory.toFile().list();
        if (names == null && Files.exists(directory)) {
            // Another process may have made it between the two looks.
            names = directory.toFile().list();
            if (names == null) {
                throw failure("list", directory, new AccessDeniedException(directory.toString()));
            }
        }
        return names == null ? List.of() : Arrays.asList(names);
    }

    /** The paths in a directory. Unlike names, they keep bytes that are not valid text. */
    public static List<Path> entries(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.toList();
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
    }

    public static void delete(Path file) {
        try {
            whenFree(() -> Files.deleteIfExists(file));
        } catch (IOException e) {
            throw failure("delete", file, e);
        }
    }

    /** Whether the file system that holds a path has too little room left for a record. */
    public static boolean isNearlyFull(Path path) {
        return path.toFile().getUsableSpace() < ROOM_FOR_A_RECORD;
    }

    public static Path parent(Path file) {
        return requireNonNull(file.toAbsolutePath().getParent());
    }

    /** Twelve hex digits. They are unique enough for names, and no secret. */
    public static String randomId() {
        return HexFormat.of()
                .toHexDigits(ThreadLocalRandom.current().nextLong())
                .substring(4);
    }

    public static BridgeException failure(String action, Path path, IOException cause) {
        String reason;
        if (cause instanceof AccessDeniedException) {
            reason = "permission denied";
        } else if (cause instanceof NoSuchFileException) {
            reason = "no such file or directory";
        } else if (cause instanceof FileAlreadyExistsException inTheWay) {
            reason = inTheWay.getFile() + " is in the way";
        } else {
            reason = cause instanceof FileSystemException known && known.getReason() != null
                    ? known.getReason()
                    : String.valueOf(cause.getMessage());
        }
        return new BridgeException(
                BridgeException.Code.STORAGE,
                "cannot " + action + " " + path + ": " + reason
                        + (Platform.OS.mayBeInUse(cause) ? "; close any program that has it open, or" : ";")
                        + " check the path, its permissions and the free space",
                cause);
    }

    private static FileAttribute<?> mode(String permissions) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
    }
}
