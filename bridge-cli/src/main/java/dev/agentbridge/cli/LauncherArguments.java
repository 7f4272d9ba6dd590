package dev.agentbridge.cli;

import java.util.ArrayList;
import java.util.List;

/**
 * The arguments as the Windows launcher passes them, in a variable. On its own command line, java.exe would expand wildcards, and turn
 * every character outside the system's code page into a question mark.
 */
final class LauncherArguments {
    static final String VARIABLE = "AGENT_BRIDGE_ARGUMENTS";

    private LauncherArguments() {}

    /** Splits a command line as Windows' C runtime does. Backslashes escape only before a quote, and two quotes within quotes are one. */
    static String[] split(String line) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        boolean begun = false;
        boolean quoted = false;
        int backslashes = 0;
        int at = 0;
        while (at < line.length()) {
            char c = line.charAt(at++);
            if (c == '"') {
                word.setLength(word.length() - (backslashes + 1) / 2);
                if (backslashes % 2 == 1) {
                    word.append(c);
                } else if (quoted && line.startsWith("\"", at)) {
                    word.append(line.charAt(at++));
                } else {
                    quoted = !quoted;
                }
                begun = true;
            } else if (quoted || (c != ' ' && c != '\t')) {
                word.append(c);
                begun = true;
            } else if (begun) {
                words.add(word.toString());
                word.setLength(0);
                begun = false;
            }
            backslashes = c == '\\' ? backslashes + 1 : 0;
        }
        if (begun) {
            words.add(word.toString());
        }
        return words.toArray(String[]::new);
    }
}
