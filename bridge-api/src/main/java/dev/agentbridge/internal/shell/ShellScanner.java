package dev.agentbridge.internal.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a command line into parts and words, as sh, bash and zsh all would. It reads on past what it does not understand. Not thread-safe. */
final class ShellScanner {
    private static final Pattern HARMLESS_REDIRECTION =
            Pattern.compile("(?:2>&1|[12]?> */dev/null)(?=[ \\t\\n;|&]|\\z)");

    private final String text;
    private final Matcher harmless;
    private final List<List<Word>> parts = new ArrayList<>();
    private final List<Word> words = new ArrayList<>();
    private final StringBuilder word = new StringBuilder();
    private int at;
    private int wordStart = -1;
    private boolean isPattern;
    private boolean isRedirectionTarget;
    private boolean hasProgram;
    private boolean awaitsCommand;
    private boolean understood;

    ShellScanner(String text) {
        this.text = text;
        this.harmless = HARMLESS_REDIRECTION.matcher(text);
        this.understood = text.chars().noneMatch(c -> Character.isISOControl(c) && c != '\n' && c != '\t');
    }

    ShellText scan() {
        while (at < text.length()) {
            if (wordStart < 0 && harmless.region(at, text.length()).lookingAt()) {
                at = harmless.end();
                awaitsCommand |= words.isEmpty();
            } else {
                next(text.charAt(at));
            }
        }
        endPart();
        return new ShellText(List.copyOf(parts), understood && !awaitsCommand);
    }

    private void next(char c) {
        switch (c) {
            case ' ', '\t' -> {
                endWord();
                at++;
            }
            case '\n' -> {
                endPart();
                at++;
            }
            case ';', '|', '&' -> operator(c);
            case '(', ')', '`' -> {
                understood = false;
                endPart();
                at++;
            }
            case '<', '>' -> redirection();
            case '\\' -> escape();
            case '\'' -> singleQuoted();
            case '"' -> doubleQuoted();
            default -> plain(c);
        }
    }

    private void operator(char c) {
        boolean doubled = c != ';' && text.startsWith(String.valueOf(c), at + 1);
        endWord();
        understood &= !words.isEmpty() && (c != '&' || doubled);
        endPart();
        awaitsCommand = c != ';';
        at += doubled ? 2 : 1;
    }

    private void redirection() {
        understood = false;
        // A number before the sign is a descriptor, and no argument.
        isRedirectionTarget |= word.length() == 1 && Character.isDigit(word.charAt(0));
        endWord();
        if (text.startsWith("<<", at)) {
            // A here-document is text for some program, and its lines need not be commands.
            words.add(new Word(text.substring(at + 2), false));
            at = text.length();
            return;
        }
        at += text.startsWith("&", at + 1) ? 2 : 1;
        isRedirectionTarget = true;
    }

    private void escape() {
        if (at + 1 == text.length()) {
            understood = false;
        } else if (text.charAt(at + 1) != '\n') {
            beginWord();
            word.append(text.charAt(at + 1));
        }
        at = Math.min(at + 2, text.length());
    }

    private void singleQuoted() {
        beginWord();
        int end = text.indexOf('\'', at + 1);
        understood &= end >= 0;
        word.append(text, at + 1, end < 0 ? text.length() : end);
        at = end < 0 ? text.length() : end + 1;
    }

    private void doubleQuoted() {
        beginWord();
        for (at++; at < text.length(); at++) {
            char c = text.charAt(at);
            char following = at + 1 < text.length() ? text.charAt(at + 1) : ' ';
            if (c == '"') {
                at++;
                return;
            }
            if (c == '\\' && "$`\"\\\n".indexOf(following) >= 0) {
                word.append(following == '\n' ? "" : following);
                at++;
            } else {
                understood &= c != '`' && (c != '$' || following == '"');
                word.append(c);
            }
        }
        understood = false;
    }

    private void plain(char c) {
        boolean first = wordStart < 0;
        beginWord();
        understood &= c != '$' && !(first && c == '#');
        isPattern |= "*?[{$".indexOf(c) >= 0
                || (first && (c == '~' || (c == '=' && !text.startsWith(" ", at + 1))))
                || (c == '~' && !word.isEmpty() && "=:".indexOf(word.charAt(word.length() - 1)) >= 0);
        word.append(c);
        at++;
    }

    private void beginWord() {
        wordStart = wordStart < 0 ? at : wordStart;
    }

    private void endWord() {
        if (wordStart < 0) {
            return;
        }
        if (!isRedirectionTarget) {
            // With a quote or a backslash in its name, what looks like an assignment is a program.
            boolean isProgram = !Word.isAssignment(text.substring(wordStart, at));
            understood &= hasProgram || !isProgram || word.indexOf("=") < 0;
            hasProgram |= isProgram;
            words.add(new Word(isPattern ? text.substring(wordStart, at) : word.toString(), isPattern));
        }
        word.setLength(0);
        wordStart = -1;
        isPattern = false;
        isRedirectionTarget = false;
    }

    private void endPart() {
        endWord();
        isRedirectionTarget = false;
        if (!words.isEmpty()) {
            parts.add(List.copyOf(words));
            words.clear();
            hasProgram = false;
            awaitsCommand = false;
        }
    }
}
