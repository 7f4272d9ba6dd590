package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Reads, copies and tidies files that a sandboxed process may have written, where a link or a named pipe may stand in any place. */
public final class Trees {
    private static final int DEEPEST = 40;

    private Trees() {}

    /** Everything in a tree but its directories. No link is followed, and what cannot be read or lies very deep is left out. */
    public static List<Path> files(Path tree, Predicate<Path> enter, int most) {
        List<Path> found = new ArrayList<>();
        walk(tree, DEEPEST, enter, (path, attributes) -> {
            if (!attributes.isDirectory()) {
                found.add(path);
            }
            return found.size() < most;
        });
        return found;
    }

    /** Visits the files of a tree and the directories that it enters, until the visitor returns false. No link is followed, and what cannot be read is left out. */
    public static void walk(
            Path tree, int depth, Predicate<Path> enter, BiPredicate<Path, BasicFileAttributes> visitor) {
        try {
            Files.walkFileTree(tree, Set.of(), depth, new SimpleFileVisitor<>() {
                @Override
                public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
                    return !Platform.OS.isLink(attributes) && enter.test(directory)
                            ? visitFile(directory, attributes)
                            : FileVisitResult.SKIP_SUBTREE;
                }

                @Override
                public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                    return visitor.test(file, attributes) ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
                }

                @Override
                public FileVisitResult visitFileFailed(Path file, IOException goneOrClosed) {
                    return FileVisitResult.CONTINUE;
                }
            });
        } catch (IOException e) {
            throw Disk.failure("list", tree, e);
        }
    }

    public static List<Path> files(Path tree) {
        return files(tree, any -> true, Integer.MAX_VALUE);
    }

    /** The size of a file, or of the regular files of a tree. What is missing counts as nothing. */
    public static long bytes(Path tree) {
        return files(tree).stream()
                .filter(file -> Files.isRegularFile(file, NOFOLLOW_LINKS))
                .mapToLong(file -> file.toFile().length())
                .sum();
    }

    /** Copies a file, or the regular files of a tree. One that vanishes meanwhile is left out. */
    public static void copyRegularFiles(Path from, Path to) throws IOException {
        for (Path file : files(from)) {
            if (Files.isRegularFile(file, NOFOLLOW_LINKS)) {
                Path copy = to.resolve(from.relativize(file));
                Disk.directory(Disk.parent(copy));
                try {
                    Files.copy(
                            file,
                            copy,
                            NOFOLLOW_LINKS,
                            StandardCopyOption.COPY_ATTRIBUTES,
                            StandardCopyOption.REPLACE_EXISTING);
                } catch (NoSuchFileException vanished) {
                    // Git's lock files come and go.
                }
            }
        }
    }

    /** The text of a regular file of at most so many bytes. Empty for anything else, and if a link leads to it. */
    public static Optional<String> readRegularFile(Path file, int most) {
        try {
            if (!Files.isRegularFile(file, NOFOLLOW_LINKS) || !file.toRealPath().equals(file)) {
                return Optional.empty();
            }
            // Should a named pipe have taken the file's place by now, opening it to read alone would wait for ever.
            try (SeekableByteChannel channel =
                    Files.newByteChannel(file, StandardOpenOption.READ, StandardOpenOption.WRITE, NOFOLLOW_LINKS)) {
                long size = channel.size();
                return size > most
                        ? Optional.empty()
                        : Optional.of(
                                new String(Channels.newInputStream(channel).readNBytes((int) size), UTF_8));
            }
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }
}
