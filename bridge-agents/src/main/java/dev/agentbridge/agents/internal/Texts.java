package dev.agentbridge.agents.internal;

import java.util.List;
import java.util.regex.Pattern;

/** Small helpers for agents' text. */
public final class Texts {
    private static final Pattern MENTION = Pattern.compile("(?<![!-~])@");
    private static final Pattern COLOUR = Pattern.compile("\u001b\\[[0-9;]{0,32}m");

    // Longer than what the bridge stores, so that the final cut is made after secrets are masked and cannot leave half
    // of one visible.
    private static final int LONGEST_TARGET = 24 * 1024;
    private static final int LONGEST_ANSWER = (1 << 20) + LONGEST_TARGET;

    private Texts() {}

    public static String withoutColour(String text) {
        return text.indexOf('\u001b') < 0 ? text : COLOUR.matcher(text).replaceAll("");
    }

    public static String bounded(String text) {
        return bounded(text, LONGEST_TARGET);
    }

    public static String bounded(String text, int length) {
        return text.length() <= length ? text : text.substring(0, length);
    }

    /** Adds a piece of an answer, as far as there is room. */
    public static void append(StringBuilder answer, String piece) {
        answer.append(piece, 0, Math.max(0, Math.min(piece.length(), LONGEST_ANSWER - answer.length())));
    }

    public static boolean containsAny(String text, List<String> markers) {
        return markers.stream().anyMatch(text::contains);
    }

    /** An edit as one hunk: every line between the first and the last that differ. */
    public static String diff(String path, String before, String after) {
        List<String> old = before.isEmpty() ? List.of() : List.of(before.split("\n", -1));
        List<String> changed = after.isEmpty() ? List.of() : List.of(after.split("\n", -1));
        int shorter = Math.min(old.size(), changed.size());
        int start = 0;
        while (start < shorter && old.get(start).equals(changed.get(start))) {
            start++;
        }
        int end = 0;
        while (end < shorter - start && old.get(old.size() - 1 - end).equals(changed.get(changed.size() - 1 - end))) {
            end++;
        }
        StringBuilder diff = new StringBuilder("--- " + path + "\n+++ " + path + "\n");
        old.subList(start, old.size() - end)
                .forEach(line -> diff.append('-').append(line).append('\n'));
        changed.subList(start, changed.size() - end)
                .forEach(line -> diff.append('+').append(line).append('\n'));
        return diff.toString();
    }

    /**
     * A prompt for an agent that would attach, without asking, any file that is named as {@code @path}. Nothing is exempt, since even a
     * task's own text often comes from a stranger's issue.
     */
    public static String withoutMentions(String prompt) {
        String escaped = MENTION.matcher(prompt).replaceAll("\\\\@");
        return escaped.contains("\\@")
                ? escaped
                        + "\nA backslash was put before each at sign that starts a word above. Leave it out when you use that word.\n"
                : escaped;
    }
}
