package dev.agentbridge.model;

import dev.agentbridge.internal.shell.ShellText;
import dev.agentbridge.internal.shell.Word;
import java.util.List;
import java.util.Optional;

/** A shell command that is understood exactly. Immutable. */
public final class ShellCommand {
    private final List<List<String>> parts;

    private ShellCommand(List<List<String>> parts) {
        this.parts = parts;
    }

    /**
     * Reads simple commands that are joined by {@code |}, {@code &&}, {@code ||}, {@code ;} or line breaks. The result is empty for
     * anything more, such as an assignment, a substitution, a variable, a subshell, or a redirection other than {@code 2>&1} and those to {@code /dev/null}.
     */
    public static Optional<ShellCommand> parse(String command) {
        return Optional.of(ShellText.of(command))
                .filter(ShellText::isUnderstood)
                .filter(text -> text.parts().stream().map(Word::assignments).allMatch(List::isEmpty))
                .map(text -> new ShellCommand(text.parts().stream()
                        .map(part -> part.stream().map(Word::text).toList())
                        .toList()));
    }

    /**
     * The words of each simple command, without their quotes. The first is the program. A later one that the shell would expand,
     * such as {@code *.java}, stands as it was written.
     */
    public List<List<String>> parts() {
        return parts;
    }

    @Override
    public String toString() {
        return parts.toString();
    }
}
