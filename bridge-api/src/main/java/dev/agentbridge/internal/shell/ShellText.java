package dev.agentbridge.internal.shell;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A command line as the simple commands of its lists and pipelines. Immutable.
 *
 * @param isUnderstood whether the shell runs exactly these parts, and does nothing else. Otherwise they are a guess.
 */
public record ShellText(List<List<Word>> parts, boolean isUnderstood) {
    /** The shell's own words that start a compound command. */
    public static final Set<String> KEYWORDS = Set.of(
            "!",
            "{",
            "}",
            "if",
            "then",
            "elif",
            "else",
            "fi",
            "for",
            "foreach",
            "select",
            "while",
            "until",
            "repeat",
            "do",
            "done",
            "case",
            "esac",
            "function",
            "coproc",
            "time");

    /** These set variables, run their arguments, or change what a later command means. */
    private static final Set<String> CHANGING_THE_SHELL = Set.of(
            ".",
            "alias",
            "bind",
            "builtin",
            "command",
            "compgen",
            "complete",
            "declare",
            "enable",
            "eval",
            "exec",
            "export",
            "fc",
            "getopts",
            "hash",
            "jobs",
            "let",
            "local",
            "mapfile",
            "read",
            "readarray",
            "readonly",
            "set",
            "setopt",
            "shopt",
            "source",
            "trap",
            "typeset",
            "unset",
            "wait");

    /** In sh, a variable that is set for one of these stays set for the later commands. */
    private static final Set<String> KEEPING_ASSIGNMENTS =
            Set.of(":", "break", "continue", "exit", "return", "shift", "times");

    /** Bash and zsh take some arguments of test and printf for variables, and run any substitution in their names. */
    private static final Pattern MAY_NAME_A_VARIABLE = Pattern.compile("^-v|\\$\\(|`");

    public static ShellText of(String command) {
        ShellText scanned = new ShellScanner(command).scan();
        return new ShellText(
                scanned.parts,
                scanned.isUnderstood
                        && !scanned.parts.isEmpty()
                        && scanned.parts.stream().allMatch(ShellText::isSimple));
    }

    private static boolean isSimple(List<Word> whole) {
        List<Word> assignments = Word.assignments(whole);
        List<Word> part = Word.afterAssignments(whole);
        if (part.isEmpty() || assignments.stream().anyMatch(Word::isPattern)) {
            return false;
        }
        String program = part.get(0).text();
        if (!assignments.isEmpty() && KEEPING_ASSIGNMENTS.contains(program)) {
            return false;
        }
        if (program.equals("test") || program.equals("printf")) {
            return part.stream()
                    .noneMatch(word -> word.isPattern()
                            || MAY_NAME_A_VARIABLE.matcher(word.text()).find());
        }
        return !part.get(0).isPattern() && !KEYWORDS.contains(program) && !CHANGING_THE_SHELL.contains(program);
    }
}
