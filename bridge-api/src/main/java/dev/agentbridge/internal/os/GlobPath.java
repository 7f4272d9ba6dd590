package dev.agentbridge.internal.os;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/**
 * A path that may hold wildcards, which no {@link Path} can on Windows. Immutable.
 *
 * @param start as much of it as the file system takes for a path
 * @param rest what follows, with forward slashes
 */
public record GlobPath(Path start, String rest) {
    /** Resolves a pattern, which on Windows may have either slash. */
    public static GlobPath resolve(Path base, String pattern) {
        String text = Platform.withSlashes(base.getFileSystem(), pattern);
        for (int end = text.length(); ; end = text.lastIndexOf('/', end - 2) + 1) {
            try {
                return new GlobPath(
                        base.resolve(text.substring(0, end)).normalize(),
                        text.substring(end).replaceFirst("/+$", ""));
            } catch (InvalidPathException hasWildcard) {
                // The next round takes one name less, and the last takes none.
            }
        }
    }

    /** The same with every link in its start resolved. */
    public GlobPath real() {
        return new GlobPath(Platform.real(start), rest);
    }

    /** The pattern as seen from a directory, with forward slashes. */
    public String from(Path directory) {
        String way = Platform.relative(directory, start);
        return way.isEmpty() || rest.isEmpty() ? way + rest : way + "/" + rest;
    }
}
