package dev.agentbridge.cli.review;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.Matcher;

/** Finds the directory that the owner means by a typed or pasted path. */
final class TypedDirectory {
    private TypedDirectory() {}

    /** The real path, since that is what a grant opens. File managers copy a path with quotes around it. */
    static Path real(String typed) {
        String text = typed.strip().replaceFirst("^([\"'])(.*)\\1$", "$2");
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        try {
            Path path = Path.of(text.replaceFirst("^~(?=[/\\\\]|$)", Matcher.quoteReplacement(home)));
            if (!path.isAbsolute()) {
                throw new Rejection(400, "Give the whole path of the directory, from its root.");
            }
            if (!Files.isDirectory(path)) {
                throw new Rejection(400, "There is no directory " + path + ". Check the path, or create it first.");
            }
            return path.toRealPath();
        } catch (IOException | InvalidPathException e) {
            throw new Rejection(400, "That path cannot be used: " + e.getMessage());
        }
    }
}
