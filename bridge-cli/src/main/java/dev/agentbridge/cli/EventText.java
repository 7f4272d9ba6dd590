package dev.agentbridge.cli;

import dev.agentbridge.model.LoggedEvent;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An event as a line for people. */
final class EventText {
    private static final int LONGEST_LINE = 200;

    private EventText() {}

    /** Safe to print. Empty for an event that is not worth a line. */
    static Optional<String> of(TaskEvent event) {
        return Optional.ofNullable(words(event))
                .map(text ->
                        SafeText.line(text.length() > LONGEST_LINE ? text.substring(0, LONGEST_LINE) + "..." : text));
    }

    /** What an unfinished task is doing, given its latest event. */
    static String activity(Task task, Optional<LoggedEvent> latest) {
        if (task.status() == TaskStatus.QUEUED) {
            return task.quotaResetAt().map(EventText::quotaWait).orElse("waits for its turn");
        }
        return latest.map(LoggedEvent::event)
                .filter(event -> !(event instanceof TaskEvent.StatusChanged))
                .flatMap(EventText::of)
                .orElse("starting");
    }

    private static @Nullable String words(TaskEvent event) {
        if (event instanceof TaskEvent.StatusChanged changed) {
            Task task = changed.task();
            return task.status().isFinished()
                    ? null
                    : "task " + Commands.shortId(task.id()) + " is " + TaskText.name(task.status()) + " on "
                            + task.agent();
        } else if (event instanceof TaskEvent.Setup setup) {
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
                    + SafeText.prose(said.text()).strip().lines().findFirst().orElse("");
        } else if (event instanceof TaskEvent.Refused refused) {
            return "was refused " + TaskText.refusal(refused.refusal());
        } else if (event instanceof TaskEvent.Waiting waiting) {
            return "waits for approval of " + TaskText.refusal(waiting.request().call());
        } else if (event instanceof TaskEvent.Answered answer) {
            String verdict = answer.allowed() ? "allowed " : "declined ";
            return switch (answer.by()) {
                        case OWNER -> "the owner " + verdict;
                        case RULE -> "a rule " + verdict;
                        case NOBODY -> "nobody answered ";
                    }
                    + TaskText.refusal(answer.call());
        } else if (event instanceof TaskEvent.Repair repair) {
            return "repair " + repair.round() + ", since " + repair.reason();
        } else if (event instanceof TaskEvent.QuotaWait wait) {
            return quotaWait(wait.until());
        }
        return event instanceof TaskEvent.Warning warning ? "warning: " + warning.message() : null;
    }

    private static String quotaWait(Instant until) {
        return "waits for quota until " + TaskText.time(until);
    }
}
