package dev.agentbridge.cli;

import dev.agentbridge.model.TaskEvent;
import java.util.Optional;
import java.util.function.Consumer;

/** Prints a running task's events as JSON lines. */
final class EventLines implements Consumer<TaskEvent> {
    private final Terminal terminal;
    private volatile String taskId = "";

    EventLines(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public void accept(TaskEvent event) {
        if (event instanceof TaskEvent.StatusChanged changed) {
            taskId = changed.task().id();
        }
        describe(event)
                .ifPresent(line -> terminal.print(
                        JsonObject.inert(line.text("task_id", taskId).toString())));
    }

    static JsonObject line(String kind) {
        return new JsonObject().text("event", kind);
    }

    private static Optional<JsonObject> describe(TaskEvent event) {
        JsonObject line = null;
        if (event instanceof TaskEvent.StatusChanged changed) {
            line = line("status")
                    .text("id", changed.task().id())
                    .name("status", changed.task().status());
        } else if (event instanceof TaskEvent.Message said) {
            line = line("message").text("text", said.text());
        } else if (event instanceof TaskEvent.Command ran) {
            line = line("command").text("command", ran.command());
        } else if (event instanceof TaskEvent.FileChange changed) {
            line = line("file_change").text("path", changed.path());
        } else if (event instanceof TaskEvent.Refused refused) {
            line = line("refusal")
                    .text("action", refused.refusal().action())
                    .text("target", refused.refusal().target())
                    .flag("suspected", refused.refusal().isSuspected());
        } else if (event instanceof TaskEvent.Waiting waiting) {
            line = line("waiting")
                    .text("request_id", waiting.request().id())
                    .text("action", waiting.request().call().action())
                    .text("target", waiting.request().call().target())
                    .text("detail", waiting.request().detail());
        } else if (event instanceof TaskEvent.UsageReport report) {
            line = line("usage").usage(report.usage());
        } else if (event instanceof TaskEvent.Repair repair) {
            line = line("repair").number("round", repair.round()).text("reason", repair.reason());
        } else if (event instanceof TaskEvent.Warning warning) {
            line = line("warning").text("message", warning.message());
        }
        return Optional.ofNullable(line);
    }
}
