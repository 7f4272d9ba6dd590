package dev.agentbridge.agents.codex;

import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Refusal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads a command's output for what the sandbox does: it fails writes as a read-only file system, and connections as a
 * network that is down. "Permission denied" is not among the signs, since ordinary failures say that too.
 *
 * @param guardsFiles whether writes can have been refused in this run
 * @param guardsNetwork whether connections can have been
 */
record SandboxSigns(boolean guardsFiles, boolean guardsNetwork) {
    private static final String WRITE = "write";
    private static final int SEARCHED_AT_THE_END = 4096;
    private static final int LONGEST_LINE = 2048;
    private static final int MOST_PATHS = 5;
    private static final String READ_ONLY = "ead-only file system";
    private static final List<String> NO_REPOSITORY = List.of("Could not create local repository at ");
    private static final List<String> NO_NETWORK = List.of(
            "Could not resolve host",
            "Couldn't connect to server",
            "Failed to connect to",
            "Temporary failure in name resolution",
            "etwork is unreachable",
            "Name or service not known",
            "UnknownHostException",
            "Unknown host",
            "EAI_AGAIN",
            "ENETUNREACH",
            "ENOTFOUND",
            "connect EPERM",
            "Could not transfer ",
            "dial tcp",
            "SocketException: Operation not permitted");
    private static final Phrases ALL = new Phrases(Stream.of(List.of(READ_ONLY), NO_REPOSITORY, NO_NETWORK)
            .flatMap(List::stream)
            .toList());
    private static final Pattern SHELL =
            Pattern.compile("(?s)\\S*(?:sh|pwsh|powershell)(?:\\.exe)? -(?:l?c|Command) (.*)");
    private static final List<Pattern> PATHS = List.of(
            Pattern.compile("['\u2018\"`](/[^'\u2019\"`]+)['\u2019\"`]"),
            Pattern.compile("(?:^|: | at )(/(?:[^:]|:(?! ))+?)(?:: [Rr]ead-only| \\(Read-only|$)"),
            Pattern.compile("(/[^\\s:]+):? \\(?[Rr]ead-only"));
    private static final Pattern WRITTEN_BY_COMMAND =
            Pattern.compile("(?:>|\\btouch |\\bmkdir (?:-p )?) *(/[\\w./+@-]+)");

    /** Whether a line of JSON can hold a sign. None of them has a character that codex escapes. */
    static boolean mayBeIn(ByteBuffer line) {
        return ALL.anyIn(line);
    }

    List<Refusal> in(String command, String output) {
        List<Refusal> refusals = new ArrayList<>(0);
        String end = output.substring(Math.max(0, output.length() - SEARCHED_AT_THE_END));
        if (guardsFiles && (output.contains(READ_ONLY) || Texts.containsAny(end, NO_REPOSITORY))) {
            List<String> paths = output.lines()
                    .filter(line -> line.contains(READ_ONLY) || Texts.containsAny(line, NO_REPOSITORY))
                    .limit(100)
                    .flatMap(line -> pathIn(line).stream())
                    .distinct()
                    .limit(MOST_PATHS)
                    .toList();
            refusals.add(Refusal.of(Refusal.COMMAND, unwrap(command))
                    .withReason(Refusal.Reason.SUSPECTED)
                    .withNeed(WRITE, paths));
        }
        if (guardsNetwork && Texts.containsAny(end, NO_NETWORK)) {
            refusals.add(Refusal.of(Refusal.NETWORK, unwrap(command)).withReason(Refusal.Reason.SUSPECTED));
        }
        return refusals;
    }

    /** The paths that a refusal was, or probably was, about. */
    static Stream<String> refusedPaths(Refusal refusal) {
        if (refusal.action().equals(Refusal.EDIT)) {
            return refusal.resources().isEmpty()
                    ? Stream.of(refusal.target()).filter(path -> !path.isEmpty())
                    : refusal.resources().stream();
        }
        return refusal.permission().equals(WRITE)
                ? refusal.resources().stream()
                : WRITTEN_BY_COMMAND
                        .matcher(refusal.target())
                        .results()
                        .map(found -> found.group(1))
                        .filter(path -> !path.startsWith("/dev/"));
    }

    /** The command as the model wrote it, without the shell that codex puts around it. */
    static String unwrap(String command) {
        Matcher shell = SHELL.matcher(Texts.bounded(command));
        if (!shell.matches()) {
            return Texts.bounded(command);
        }
        String word = shell.group(1);
        StringBuilder plain = new StringBuilder();
        char quote = 0;
        int at = 0;
        while (at < word.length()) {
            char c = word.charAt(at++);
            if (c == quote) {
                quote = 0;
            } else if (quote == 0 && (c == '\'' || c == '"')) {
                quote = c;
            } else if (quote == 0 && c == ' ') {
                // More than one word follows the shell, and leaving any out would misstate the command.
                return shell.group();
            } else if (c == '\\'
                    && quote != '\''
                    && at < word.length()
                    && (quote == 0 || "\"\\$`".indexOf(word.charAt(at)) >= 0)) {
                plain.append(word.charAt(at++));
            } else {
                plain.append(c);
            }
        }
        return plain.toString();
    }

    private static Optional<String> pathIn(String line) {
        String end = line.substring(Math.max(0, line.length() - LONGEST_LINE));
        return PATHS.stream()
                .flatMap(pattern ->
                        pattern
                                .matcher(end)
                                .results()
                                .map(found -> found.group(1))
                                .reduce((first, last) -> last)
                                .stream())
                .findFirst();
    }
}
