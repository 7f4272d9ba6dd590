package dev.agentbridge.cli;

import dev.agentbridge.model.LoggedEvent;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import java.time.Instant;
import java.util.Optional;

/** An event as a line for people. */
final class EventText {

    private EventText() {}

    /** Safe to print. Empty for an event that is not worth a line. */
    static Optional<String> of(TaskEvent event) {
        return words(event).map(SafeText::line);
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

    private static Optional<String> words(TaskEvent event) {
        if (event instanceof TaskEvent.StatusChanged changed) {
            return Optional.of(changed.task())
                    .filter(task -> !task.status().isFinished())
                    .map(task -> "task " + Commands.shortId(task.id()) + " is " + FrontEnds.name(task.status()) + " on "
                            + task.agent());
        }
        return event instanceof TaskEvent.QuotaWait wait ? Optional.of(quotaWait(wait.until())) : event.summary();
    }

    private static String quotaWait(Instant until) {
        return "waits for quota until " + TaskText.time(until);
    }
}
