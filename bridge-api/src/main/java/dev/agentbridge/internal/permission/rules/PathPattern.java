package dev.agentbridge.internal.permission.rules;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Platform;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The value of an {@code edit} or {@code read} rule. It covers the paths that it matches, and everything below them. Immutable.
 *
 * @param fixed the names before the first wildcard, which may be none
 */
record PathPattern(Path fixed, List<String> wild) {
    static PathPattern parse(String written, Map<String, String> environment) {
        String text = Platform.withSlashes(written);
        int star = text.indexOf('*');
        int split = star < 0 ? text.length() : text.lastIndexOf('/', star) + 1;
        String start = text.substring(0, split);
        return new PathPattern(
                (start.equals("~") || start.startsWith("~/")
                                ? Platform.real(Platform.home(environment)).resolve("." + start.substring(1))
                                : Path.of(start))
                        .normalize(),
                Stream.of(text.substring(split).split("/", -1))
                        .filter(name -> !name.isEmpty())
                        .toList());
    }

    /** A relative pattern starts at the base. Only a deny follows its own links, since a task could put one in place of what is allowed. */
    boolean covers(Path path, Path base, boolean isDeny) {
        return (isDeny && fixed.isAbsolute()
                        ? Stream.of(fixed, Platform.real(fixed))
                        : Stream.of(base.resolve(fixed).normalize()))
                .anyMatch(start -> path.startsWith(start)
                        && rest(isDeny)
                                .matcher(Platform.relative(start, path) + "/")
                                .lookingAt());
    }

    /** Outside Linux a name in another case is usually the same file, which a deny must not miss. */
    private Pattern rest(boolean isDeny) {
        return Pattern.compile(
                wild.stream()
                        .map(name -> name.equals("**")
                                ? "(?:.*/)?"
                                : Stream.of(name.split("\\*+", -1))
                                        .map(Pattern::quote)
                                        .collect(joining("[^/]*", "", "/")))
                        .collect(joining()),
                Pattern.DOTALL
                        | (isDeny && !Platform.OS.isLinux() ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0));
    }
}
