package dev.agentbridge.internal.os;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;

/** Tells links from what they lead to. On Windows a junction is a link too, which the JDK takes for a directory. */
public final class Links {
    private Links() {}

    public static boolean isLink(Path path) {
        return attributes(path).filter(Platform.OS::isLink).isPresent();
    }

    /** Whether the path itself is a directory, and not a link to one. */
    public static boolean isPlainDirectory(Path path) {
        return attributes(path)
                .filter(found -> found.isDirectory() && !Platform.OS.isLink(found))
                .isPresent();
    }

    private static Optional<BasicFileAttributes> attributes(Path path) {
        try {
            return Optional.of(Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS));
        } catch (IOException missing) {
            return Optional.empty();
        }
    }
}
