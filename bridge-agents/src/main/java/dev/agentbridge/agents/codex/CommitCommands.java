package dev.agentbridge.agents.codex;

import java.util.Arrays;
import java.util.regex.Pattern;

/** Recognises attempts to stage or commit, which codex's sandbox refuses and the bridge does not need. */
final class CommitCommands {
    static final String NOT_NEEDED =
            "codex was refused git add or git commit; no commit is needed, since its changes are kept without one";

    private static final String GIT = "git(?: +(?:-[cC] +\\S++|--\\S++))*+ +";
    private static final Pattern COMMIT = Pattern.compile("\\b" + GIT + "(?:add|stage|commit)(?![\\w-])");
    private static final Pattern PART_OF_COMMITTING =
            Pattern.compile("\\s*(?:(?:cd|" + GIT + "(?:add|stage|commit|status|diff|log|show))(?: [^>`(]*)?)?");
    private static final Pattern QUOTED = Pattern.compile("(?s)'[^']*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"");

    private CommitCommands() {}

    /** Whether the command does nothing but commit, so that refusing it whole loses nothing. */
    static boolean onlyCommits(String command) {
        String bare = withoutQuotedText(command);
        return COMMIT.matcher(bare).find()
                && Arrays.stream(bare.split("[;&|\\n]", -1))
                        .allMatch(part -> PART_OF_COMMITTING.matcher(part).matches());
    }

    /** Whether this line of a command's output is git failing to stage or commit. */
    static boolean failedIn(String command, String line) {
        return line.contains("index.lock")
                && COMMIT.matcher(withoutQuotedText(command)).find();
    }

    private static String withoutQuotedText(String command) {
        return QUOTED.matcher(command).replaceAll("_").replace("2>&1", "");
    }
}
