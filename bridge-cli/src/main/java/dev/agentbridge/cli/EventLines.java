package dev.agentbridge.cli;

import dev.agentbridge.model.TaskEvent;
import java.util.Optional;
import java.util.function.Consumer;

/** Prints a running task's events as JSON lines. */
record EventLines(Terminal terminal) implements Consumer<TaskEvent> {

    @Override
    public void accept(TaskEvent event) {
        describe(event)
                .ifPresent(line -> terminal.print(JsonObject.inert(line.text("task_id", event.taskId())
                        .text("at", event.at())
                        .toString())));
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
        } else if (event instanceof TaskEvent.CommandExit exit) {
            line = line("command_exit").text("command", exit.command()).number("exit_code", exit.exitCode());
        } else if (event instanceof TaskEvent.Setup setup) {
            line = line("setup").text("command", setup.command());
        } else if (event instanceof TaskEvent.Verify verify) {
            line = line("verify").text("command", verify.command());
        } else if (event instanceof TaskEvent.Answered answer) {
            line = line("answer")
                    .text("request_id", answer.requestId().orElse(null))
                    .text("action", answer.call().action())
                    .text("target", answer.call().target())
                    .flag("allowed", answer.allowed())
                    .name("by", answer.by());
        } else if (event instanceof TaskEvent.QuotaWait wait) {
            line = line("quota_wait").text("until", wait.until());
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
