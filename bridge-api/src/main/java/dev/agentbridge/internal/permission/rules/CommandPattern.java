package dev.agentbridge.internal.permission.rules;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.shell.ShellText;
import dev.agentbridge.internal.shell.Word;
import dev.agentbridge.model.SafeText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The words of a {@code command} rule. Immutable.
 *
 * @param assignments the variables that it sets for the program
 * @param words the program and its arguments
 * @param isOpen whether a final {@code *} stands for any further words
 */
record CommandPattern(List<Word> assignments, List<Word> words, boolean isOpen) {
    private static final Word ANY = new Word("*", true);
    private static final int DEEPEST_QUOTING = 3;
    private static final Pattern GIT_OUTPUT = Pattern.compile("--output(?![\\w-])");
    private static final Pattern ASSIGNMENT = Pattern.compile("\\w+=");
    private static final Pattern EXPANDED_MIDDLE = Pattern.compile("(?s)[*?\\[{$~'\"\\\\](?:.*[*?\\]}'\"\\\\])?");

    /** Empty unless the text is one simple command, with no {@code *} that looks like a wildcard and is none. */
    static Optional<CommandPattern> parse(String text) {
        ShellText command = ShellText.of(text);
        if (command.parts().size() != 1) {
            return Optional.empty();
        }
        List<Word> all = command.parts().get(0);
        boolean isOpen = all.get(all.size() - 1).equals(ANY);
        List<Word> words = all.subList(0, all.size() - (isOpen ? 1 : 0));
        // The star is left out of this check, since some programs are not understood with a pattern among their
        // arguments.
        boolean understood = text.strip().equals("*")
                || (isOpen ? ShellText.of(text.stripTrailing().replaceFirst("\\*$", "")) : command).isUnderstood();
        return understood
                        && words.stream()
                                .noneMatch(
                                        word -> word.isPattern() && word.text().endsWith("*"))
                ? Optional.of(new CommandPattern(Word.assignments(words), Word.afterAssignments(words), isOpen))
                : Optional.empty();
    }

    static String written(List<Word> part) {
        return Stream.concat(
                        Word.assignments(part).stream().map(word -> word.name() + SafeText.shellWord(word.value())),
                        Word.afterAssignments(part).stream()
                                .map(word -> word.isPattern() ? word.text() : SafeText.shellWord(word.text())))
                .collect(joining(" "));
    }

    private boolean matches(List<Word> part) {
        return (isOpen ? part.size() >= words.size() : part.size() == words.size())
                && part.subList(0, words.size()).equals(words);
    }

    /** For an allow. Git's {@code --output} is a redirection by another name, so no star stands for it, nor for an assignment. */
    boolean allows(List<Word> whole) {
        List<Word> part = Word.afterAssignments(whole);
        return Word.assignments(whole).equals(assignments)
                && matches(part)
                && !(part.get(0).text().equals("git")
                        && part.stream()
                                .skip(words.size())
                                .anyMatch(
                                        word -> GIT_OUTPUT.matcher(word.text()).find()));
    }

    /** For a deny: whether the part is this command, even behind further assignments or with its program's whole path. */
    boolean catches(List<Word> part) {
        List<Word> command = new ArrayList<>(part.stream()
                .dropWhile(word -> ShellText.KEYWORDS.contains(word.text())
                        || ASSIGNMENT.matcher(word.text()).lookingAt())
                .toList());
        if (!command.isEmpty() && !words.isEmpty() && names(command.get(0), words.get(0))) {
            command.set(0, words.get(0));
        }
        return matches(command) && part.subList(0, part.size() - command.size()).containsAll(assignments);
    }

    /** For a deny: whether these parts may set its variables, in any way. */
    boolean mayBeAssignedIn(List<List<Word>> parts) {
        return assignments.stream()
                .map(assignment -> assignment.name().replace("=", ""))
                .allMatch(name -> parts.stream()
                        .flatMap(List::stream)
                        .anyMatch(word -> word.text().contains(name)));
    }

    /** For a deny: whether the part could be this command, as {@code git -C . push} and {@code sh -c 'git push'} are {@code git push}. */
    boolean mayHideIn(List<Word> part) {
        return mayHideIn(part, DEEPEST_QUOTING);
    }

    private boolean mayHideIn(List<Word> part, int depth) {
        int found = 0;
        for (Word word : part) {
            if (found < words.size() && names(word, words.get(found))) {
                found++;
            }
            // A pattern can become several words. Only braces are taken to make a program's name, or every * would
            // raise a doubt.
            while (found < words.size()
                    && (found > 0 || word.text().contains("{"))
                    && mayExpandTo(word, words.get(found))) {
                found++;
            }
        }
        Word last = part.get(part.size() - 1);
        if (found == words.size() && (isOpen || last.isPattern() || names(last, words.get(found - 1)))) {
            return true;
        }
        return depth > 0
                && part.stream()
                        .filter(word ->
                                !word.isPattern() && word.text().chars().anyMatch(c -> " \t\n;|&(`".indexOf(c) >= 0))
                        .flatMap(word -> ShellText.of(word.text()).parts().stream())
                        .anyMatch(inner -> mayHideIn(inner, depth - 1));
    }

    private boolean names(Word word, Word wanted) {
        return word.equals(wanted)
                || (wanted.equals(words.get(0)) && Platform.OS.namesProgram(word.text(), wanted.text()));
    }

    private static boolean mayExpandTo(Word word, Word wanted) {
        Matcher middle = EXPANDED_MIDDLE.matcher(word.text());
        return word.isPattern()
                && middle.find()
                && wanted.text().startsWith(word.text().substring(0, middle.start()))
                && (word.text().contains("$")
                        || wanted.text().endsWith(word.text().substring(middle.end())));
    }
}
