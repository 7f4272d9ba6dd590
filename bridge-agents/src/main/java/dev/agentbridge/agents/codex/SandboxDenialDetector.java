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
 * Recognises sandbox denials in a command's output. The sandbox does not announce them: a blocked write fails with
 * "read-only file system", a blocked connection as if the network were down, and either may say "not permitted".
 * "Permission denied" is not counted, since ordinary failures say that too.
 *
 * @param guardsFiles whether the sandbox restricts writes in this run
 * @param guardsNetwork whether it restricts the network
 */
record SandboxDenialDetector(boolean guardsFiles, boolean guardsNetwork) {
    private static final String WRITE = "write";
    private static final int SEARCHED_AT_THE_END = 4096;
    private static final int LONGEST_LINE = 2048;
    private static final int MOST_PATHS = 5;
    private static final String READ_ONLY = "ead-only file system";
    private static final List<String> NOT_PERMITTED =
            List.of("peration not permitted", "Access is denied", "Access to the path ");
    private static final String NO_REPOSITORY = "Could not create local repository at ";
    private static final Pattern ABOUT_A_SOCKET =
            Pattern.compile("(?i)socket|\\b(?:connect|listen|bind|sendto|urlopen|dial)\\b|NewConnectionError");
    /** The errors with which the sandbox itself fails to start. The command then prints nothing else. */
    private static final Pattern NOT_STARTED = Pattern.compile(
            "(?:\\A|\\nOutput:\\n|\"output\":\")\\s{0,4}((?:bwrap: (?!execvp)|sandbox-exec: sandbox_apply|windows sandbox(?: failed)?: |bubblewrap is unavailable|thread '[^'\\n]{1,40}'[^\\n]{0,20} panicked at [^\\n]{0,80}linux-sandbox)[^\\n\"\\\\]{0,300})");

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
            "Network access was blocked",
            "Network access to ");
    private static final PhraseSearch ALL =
            new PhraseSearch(Stream.of(List.of(READ_ONLY, NO_REPOSITORY), NOT_PERMITTED, NO_NETWORK)
                    .flatMap(List::stream)
                    .toList());
    private static final Pattern SHELL =
            Pattern.compile("(?s)\\S*(?:sh|pwsh|powershell)(?:\\.exe)? -(?:l?c|Command) (.*)");
    private static final Pattern POSIX_SHELL = Pattern.compile("(?:\\S*/)?(?:ba|da|z|k)?sh -l?c ");
    private static final String ROOT = "(?:/|\\b[A-Za-z]:[\\\\/])";
    private static final List<Pattern> PATHS = List.of(
            Pattern.compile("['\u2018\"`](" + ROOT + "[^'\u2019\"`]+)['\u2019\"`]"),
            Pattern.compile(
                    "(?:^|: | at )(" + ROOT
                            + "(?:[^:]|:(?! ))+?)(?:: (?:[Rr]ead-only|[Oo]peration not|Access is)| \\((?:Read-only|Operation not|Access is)| -> |$)"),
            Pattern.compile("(" + ROOT + "[^\\s:]+):? \\(?[Rr]ead-only"));
    private static final Pattern WRITTEN_BY_COMMAND =
            Pattern.compile("(?:>|\\btouch |\\bmkdir (?:-p )?) *(/[\\w./+@-]+)");

    /**
     * A quick test of whether a raw line of JSON may contain a denial. No decoding is needed, since none of the phrases
     * has a character that codex escapes.
     */
    static boolean mayContainDenial(ByteBuffer line) {
        return ALL.anyIn(line);
    }

    List<Refusal> refusalsIn(String command, String output) {
        if (failureToStart(command, output).isPresent()) {
            return List.of();
        }
        List<Refusal> refusals = new ArrayList<>(0);
        String plain = withoutShellWrapper(command);
        List<String> writes = refusedWrites(output).stream()
                .filter(line -> !CommitCommands.failedIn(plain, line))
                .toList();
        if (!writes.isEmpty()) {
            List<String> paths = writes.stream()
                    .flatMap(line -> pathIn(line).stream())
                    .distinct()
                    .limit(MOST_PATHS)
                    .toList();
            refusals.add(Refusal.of(Refusal.COMMAND, plain)
                    .withReason(Refusal.Reason.SUSPECTED)
                    .withNeed(WRITE, paths));
        }
        String end = tail(output);
        if (guardsNetwork
                && (Texts.containsAny(end, NO_NETWORK)
                        || (Texts.containsAny(end, NOT_PERMITTED)
                                && end.lines().anyMatch(line -> refusesASocket(line, end))))) {
            refusals.add(Refusal.of(Refusal.NETWORK, plain).withReason(Refusal.Reason.SUSPECTED));
        }
        return refusals;
    }

    boolean refusedACommit(String command, String output) {
        return refusedWrites(output).stream().anyMatch(line -> CommitCommands.failedIn(command, line));
    }

    /** What the sandbox said if it could not start for this command. A command that runs a sandbox itself is left out. */
    Optional<String> failureToStart(String command, String output) {
        Matcher said = NOT_STARTED.matcher(Texts.bounded(output, LONGEST_LINE));
        return guardsFiles && said.find() && !command.contains("bwrap") && !command.contains("sandbox-exec")
                ? Optional.of(said.group(1))
                : Optional.empty();
    }

    private List<String> refusedWrites(String output) {
        String end = tail(output);
        if (!guardsFiles
                || !(output.contains(READ_ONLY)
                        || end.contains(NO_REPOSITORY)
                        || Texts.containsAny(end, NOT_PERMITTED))) {
            return List.of();
        }
        return Stream.concat(
                        output.lines().filter(line -> line.contains(READ_ONLY) || line.contains(NO_REPOSITORY)),
                        end.lines()
                                .filter(line -> Texts.containsAny(line, NOT_PERMITTED) && !refusesASocket(line, end)))
                .limit(100)
                .toList();
    }

    /** Python's error names neither a path nor a socket, and only the traceback around it tells which it was. */
    private static boolean refusesASocket(String line, String around) {
        if (!Texts.containsAny(line, NOT_PERMITTED)) {
            return false;
        }
        Optional<String> path = pathIn(line);
        return ABOUT_A_SOCKET
                .matcher(path.map(named -> line.replace(named, "")).orElse(around))
                .find();
    }

    private static String tail(String output) {
        return output.substring(Math.max(0, output.length() - SEARCHED_AT_THE_END));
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

    /** Whether codex runs a command in a shell such as PowerShell or fish, whose syntax rules cannot read. */
    static boolean isForAnotherShell(String command) {
        return SHELL.matcher(Texts.bounded(command)).matches()
                && !POSIX_SHELL.matcher(command).lookingAt();
    }

    /** The command as the model wrote it, without the shell that codex puts around it. */
    static String withoutShellWrapper(String command) {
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
