package dev.agentbridge.model;

import java.io.File;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes untrusted text safe to show or paste. The methods are pure, and safe on any thread. */
public final class SafeText {
    private static final Pattern COLOUR = Pattern.compile("\u001b\\[[0-9;]{0,32}m");
    private static final Pattern PLAIN_WORD = Pattern.compile("[A-Za-z0-9_@%+:,./-]+");
    private static final Pattern PLAIN_IN_EVERY_SHELL = Pattern.compile("[A-Za-z0-9_:./-]+");
    private static final Pattern APOSTROPHES = Pattern.compile("['\u2018-\u201b]+");
    private static final Pattern CI_MARKER = Pattern.compile("#(?=#(?:vso|teamcity)?\\[)");

    /** What sh, PowerShell or cmd acts on even between double quotes. */
    private static final Pattern LIVE_IN_DOUBLE_QUOTES =
            Pattern.compile("[\"\u201c-\u201e%!$`]|\\\\(?![^\"\u201c-\u201e%!$`\\\\])|" + CI_MARKER);

    /** PowerShell drops the quotes of a word without a space when it calls a batch file, and cmd then acts on these. */
    private static final Pattern LIVE_WITHOUT_A_SPACE = Pattern.compile("[&|<>^]");

    private static final Pattern WORKFLOW_COMMAND =
            Pattern.compile("(?m)(?<=^)([\\h]*+:)(?=:)|(#)(?=#(?:vso|teamcity)?\\[)");

    // Unicode files these under letters, marks and symbols, as it does the variation selectors, but they show as
    // nothing.
    private static final String BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0";

    private SafeText() {}

    /**
     * The text on one line, hiding nothing: each control, direction or invisible character is spelled out, as in
     * {@code \x1b}. Use it for whatever the owner is asked to approve.
     */
    public static String line(String text) {
        return defuse(spellOut(text, false));
    }

    /** Like {@link #line}, but line feeds and tabs stay. Use it for diffs and long commands. */
    public static String lines(String text) {
        return defuse(spellOut(text, true));
    }

    /** Like {@link #lines}, but colour codes and the CR of a CRLF are dropped. Use it for answers and logs. */
    public static String prose(String text) {
        return defuse(ForPage.prose(text));
    }

    /**
     * The same for a web page or a window. No CI runner reads those, so its command markers stay as they are. The results are
     * plain text, and must not be used as markup. A joiner within a word or an emoji that needs it stays. The methods are pure, and safe on any thread.
     */
    public static final class ForPage {
        private ForPage() {}

        /** See {@link SafeText#line}. */
        public static String line(String text) {
            return spellOut(text, false, true);
        }

        /** See {@link SafeText#lines}. */
        public static String lines(String text) {
            return spellOut(text, true, true);
        }

        /** See {@link SafeText#prose}. */
        public static String prose(String text) {
            return lines(COLOUR.matcher(text).replaceAll("").replace("\r\n", "\n"));
        }
    }

    /** Whether the text has no control, direction or invisible character, and so reads as what it is. */
    public static boolean isPlain(String text) {
        return text.codePoints().noneMatch(SafeText::isHidden);
    }

    /** The text as one word for a POSIX shell, in which nothing is expanded or run. Hidden characters are spelled out. */
    public static String shellWord(String text) {
        if (PLAIN_WORD.matcher(text).matches()) {
            return text;
        }
        return inSingleQuotes(spellOut(text, false).replace("'", "'\\''"));
    }

    /**
     * The text as one word for the owner to paste, in which no shell of this system expands or runs anything: sh and PowerShell, and on
     * Windows cmd too. What cannot be quoted for all of them is spelled out, and {@link #canBePasted} is then false.
     */
    public static String wordToPaste(String text) {
        return isOnWindows() ? windowsWord(text) : unixWord(text);
    }

    /** Whether {@link #wordToPaste} gives a word that stands for exactly this text. */
    public static boolean canBePasted(String text) {
        return isPlain(text) && (!isOnWindows() || inertOnWindows(text).equals(text));
    }

    /** Like {@link #shellWord}, but it escapes no apostrophe with a backslash, after which PowerShell would be outside the quotes. */
    static String unixWord(String text) {
        return PLAIN_IN_EVERY_SHELL.matcher(text).matches()
                ? text
                : inSingleQuotes(APOSTROPHES.matcher(spellOut(text, false)).replaceAll("'\"$0\"'"));
    }

    /** An empty pair of quotes keeps the value and stops a CI runner from seeing its command marker. */
    private static String inSingleQuotes(String escaped) {
        return "'" + CI_MARKER.matcher(escaped).replaceAll("#''") + "'";
    }

    static String windowsWord(String text) {
        return PLAIN_IN_EVERY_SHELL.matcher(text).matches() ? text : '"' + inertOnWindows(spellOut(text, false)) + '"';
    }

    private static String inertOnWindows(String text) {
        Function<MatchResult, String> code =
                live -> Matcher.quoteReplacement(code(live.group().charAt(0)));
        String inert = LIVE_IN_DOUBLE_QUOTES.matcher(text).replaceAll(code);
        return text.contains(" ") ? inert : LIVE_WITHOUT_A_SPACE.matcher(inert).replaceAll(code);
    }

    private static boolean isOnWindows() {
        return File.separatorChar == '\\';
    }

    private static String code(int c) {
        return String.format(c <= 0xff ? "\\x%02x" : "\\u{%x}", c);
    }

    /** The text as a Markdown code span, in which markup, links and mentions have no effect. */
    public static String markdownSpan(String text) {
        String safe = line(text);
        String fence = "`".repeat(longestBacktickRun(safe) + 1);
        return fence + " " + safe + " " + fence;
    }

    /** The text as a fenced Markdown block that it cannot close. */
    public static String markdownBlock(String text) {
        String safe = prose(text).stripTrailing();
        String fence = "`".repeat(Math.max(3, longestBacktickRun(safe) + 1));
        return fence + "text\n" + safe + "\n" + fence;
    }

    private static String spellOut(String text, boolean keepLayout) {
        return spellOut(text, keepLayout, false);
    }

    private static String spellOut(String text, boolean keepLayout, boolean keepJoiners) {
        StringBuilder shown = new StringBuilder(text.length());
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int c = text.codePointAt(at);
            if (!isHidden(c) || (keepLayout && (c == '\n' || c == '\t')) || (keepJoiners && joins(text, at))) {
                shown.appendCodePoint(c);
            } else {
                shown.append(
                        switch (c) {
                            case '\n' -> "\\n";
                            case '\r' -> "\\r";
                            case '\t' -> "\\t";
                            default -> code(c);
                        });
            }
        }
        return shown.toString();
    }

    /** Whether this is a joiner that shapes the characters on both sides, as within a Persian word or an emoji. Anywhere else it only hides. */
    private static boolean joins(String text, int at) {
        char c = text.charAt(at);
        if ((c != '\u200c' && c != '\u200d') || at == 0 || at == text.length() - 1) {
            return false;
        }
        int before = text.codePointBefore(at);
        int after = text.codePointAt(at + 1);
        return (isShaped(before) && isShaped(after))
                || (c == '\u200d' && (isPicture(before) || before == 0xFE0F) && isPicture(after));
    }

    /** The letters and marks of the blocks from Arabic to Sinhala. */
    private static boolean isShaped(int c) {
        return c >= 0x620 && c <= 0xDFF && !isHidden(c) && !Character.isDigit(c);
    }

    private static boolean isPicture(int c) {
        return (c >= 0x1F000 && c <= 0x1FAFF) || (c >= 0x2190 && c <= 0x2BFF && !isHidden(c));
    }

    /** CI runners obey lines that start with two colons, and {@code ##[} anywhere. */
    private static String defuse(String text) {
        return text.contains("::") || text.contains("##")
                ? WORKFLOW_COMMAND.matcher(text).replaceAll("$1$2\\\\")
                : text;
    }

    private static boolean isHidden(int c) {
        return switch (Character.getType(c)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR,
                    Character.SURROGATE,
                    Character.PRIVATE_USE -> true;
            default -> BLANK_LETTERS.indexOf(c) >= 0 || (c >= 0xE0100 && c <= 0xE01EF);
        };
    }

    private static int longestBacktickRun(String text) {
        int longest = 0;
        int run = 0;
        for (int i = 0; i < text.length(); i++) {
            run = text.charAt(i) == '`' ? run + 1 : 0;
            longest = Math.max(longest, run);
        }
        return longest;
    }
}
