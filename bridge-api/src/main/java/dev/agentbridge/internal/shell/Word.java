package dev.agentbridge.internal.shell;

import java.util.List;
import java.util.regex.Pattern;

/**
 * One word of a command.
 *
 * @param text without its quotes or, for a pattern, as it was written
 * @param isPattern whether the shell may put other words in its place, as for {@code *.java}, {@code ~} or {@code {a,b}}
 */
public record Word(String text, boolean isPattern) {
    private static final Pattern ASSIGNMENT = Pattern.compile("[A-Za-z_]\\w*=");

    /** The words at the start of a part that set variables for its program, such as {@code CI=1}. */
    public static List<Word> assignments(List<Word> part) {
        return part.stream().takeWhile(word -> isAssignment(word.text)).toList();
    }

    /** The program of a part and its arguments. */
    public static List<Word> afterAssignments(List<Word> part) {
        return part.subList(assignments(part).size(), part.size());
    }

    static boolean isAssignment(String text) {
        return ASSIGNMENT.matcher(text).lookingAt();
    }

    /** An assignment's name, with its equals sign. */
    public String name() {
        return text.substring(0, text.indexOf('=') + 1);
    }

    /** An assignment's value. */
    public String value() {
        return text.substring(name().length());
    }
}
