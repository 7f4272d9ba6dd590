package dev.agentbridge.model;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The words of {@link TaskEvent#summary()}. */
final class EventSummary {
    private static final int LONGEST = 200;

    private EventSummary() {}

    static Optional<String> of(TaskEvent event) {
        return Optional.ofNullable(words(event))
                .map(text -> text.length() > LONGEST ? text.substring(0, LONGEST) + "..." : text);
    }

    private static @Nullable String words(TaskEvent event) {
        if (event instanceof TaskEvent.Setup setup) {
            return "setup: " + setup.command();
        } else if (event instanceof TaskEvent.Verify verify) {
            return "verify: " + verify.command();
        } else if (event instanceof TaskEvent.Command ran) {
            return "command: " + ran.command();
        } else if (event instanceof TaskEvent.CommandExit exit) {
            return "exit " + exit.exitCode() + ": " + exit.command();
        } else if (event instanceof TaskEvent.FileChange changed) {
            return "changed " + changed.path();
        } else if (event instanceof TaskEvent.Message said) {
            return "says "
                    + SafeText.ForPage.prose(said.text())
                            .strip()
                            .lines()
                            .findFirst()
                            .orElse("");
        } else if (event instanceof TaskEvent.Refused refused) {
            return "was refused " + refused.refusal().summary();
        } else if (event instanceof TaskEvent.Waiting waiting) {
            return "waits for approval of " + waiting.request().call().summary();
        } else if (event instanceof TaskEvent.Answered answer) {
            String verdict = answer.allowed() ? "allowed " : "declined ";
            return switch (answer.by()) {
                        case OWNER -> "the owner " + verdict;
                        case RULE -> "a rule " + verdict;
                        case NOBODY -> "nobody answered ";
                    }
                    + answer.call().summary();
        } else if (event instanceof TaskEvent.Repair repair) {
            return "repair " + repair.round() + ", since " + repair.reason();
        }
        return event instanceof TaskEvent.Warning warning ? "warning: " + warning.message() : null;
    }
}
