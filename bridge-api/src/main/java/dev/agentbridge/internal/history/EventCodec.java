package dev.agentbridge.internal.history;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.prompt.Quotation;
import dev.agentbridge.internal.record.HeldRequestRecord;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.ValueCodec;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The stored form of an event: one line of a task's event log. */
final class EventCodec {
    private static final int LONGEST_MESSAGE = 16 * 1024;

    private EventCodec() {}

    /** Empty for a task's end, which its record tells, whichever process stored it. */
    static Optional<String> write(TaskEvent event) {
        return Optional.ofNullable(fields(event))
                .map(json -> Json.write(json.put("at", event.at().toEpochMilli())));
    }

    /** Empty for a line that a crash tore, or whose kind a later version added. */
    static Optional<TaskEvent> read(String line, TaskRecord task) {
        JsonNode json = Json.read(line);
        Instant at = Instant.ofEpochMilli(json.path("at").asLong());
        try {
            return Optional.ofNullable(event(json, task, at)).map(event -> EventStamps.put(event, task.id(), at));
        } catch (RuntimeException damaged) {
            return Optional.empty();
        }
    }

    private static @Nullable ObjectNode fields(TaskEvent event) {
        if (event instanceof TaskEvent.StatusChanged changed) {
            TaskStatus status = changed.task().status();
            return status.isFinished() ? null : line("status").put("status", Json.name(status));
        } else if (event instanceof TaskEvent.Message said) {
            return line("message").put("text", Quotation.cut(said.text(), LONGEST_MESSAGE));
        } else if (event instanceof TaskEvent.Command ran) {
            return line("command").put("command", ran.command());
        } else if (event instanceof TaskEvent.CommandExit exit) {
            return line("command_exit").put("command", exit.command()).put("exit_code", exit.exitCode());
        } else if (event instanceof TaskEvent.Setup setup) {
            return line("setup").put("command", setup.command());
        } else if (event instanceof TaskEvent.Verify verify) {
            return line("verify").put("command", verify.command());
        } else if (event instanceof TaskEvent.FileChange changed) {
            return line("file_change").put("path", changed.path());
        } else if (event instanceof TaskEvent.Refused refused) {
            return line("refusal").set("call", ValueCodec.refusal(refused.refusal()));
        } else if (event instanceof TaskEvent.Waiting waiting && waiting.request() instanceof HeldRequestRecord held) {
            return line("waiting").set("request", ValueCodec.held(held));
        } else if (event instanceof TaskEvent.Answered answer) {
            return line("answer")
                    .put("request_id", answer.requestId().orElse(null))
                    .put("allowed", answer.allowed())
                    .put("by", Json.name(answer.by()))
                    .set("call", ValueCodec.refusal(answer.call()));
        } else if (event instanceof TaskEvent.Repair repair) {
            return line("repair").put("round", repair.round()).put("reason", repair.reason());
        } else if (event instanceof TaskEvent.QuotaWait wait) {
            return line("quota_wait").put("until", wait.until().toString());
        } else if (event instanceof TaskEvent.UsageReport report) {
            return line("usage").set("usage", ValueCodec.usage(report.usage()));
        }
        return event instanceof TaskEvent.Warning warning ? line("warning").put("message", warning.message()) : null;
    }

    private static @Nullable TaskEvent event(JsonNode json, TaskRecord task, Instant at) {
        String command = json.path("command").asText();
        return switch (json.path("event").asText()) {
            case "status" ->
                new TaskEvent.StatusChanged(task.viewAs(Json.constant(TaskStatus.class, json.path("status")), at));
            case "message" -> new TaskEvent.Message(json.path("text").asText());
            case "command" -> new TaskEvent.Command(command);
            case "command_exit" ->
                new TaskEvent.CommandExit(command, json.path("exit_code").asInt());
            case "setup" -> new TaskEvent.Setup(command);
            case "verify" -> new TaskEvent.Verify(command);
            case "file_change" -> new TaskEvent.FileChange(json.path("path").asText());
            case "refusal" -> new TaskEvent.Refused(ValueCodec.readRefusal(json.path("call")));
            case "waiting" -> new TaskEvent.Waiting(ValueCodec.readHeld(json.path("request")));
            case "answer" ->
                new TaskEvent.Answered(
                        ValueCodec.readRefusal(json.path("call")),
                        Optional.ofNullable(json.path("request_id").textValue()),
                        json.path("allowed").asBoolean(),
                        Json.constant(TaskEvent.Answered.By.class, json.path("by")));
            case "repair" ->
                new TaskEvent.Repair(
                        json.path("round").asInt(), json.path("reason").asText());
            case "quota_wait" -> new TaskEvent.QuotaWait(ValueCodec.readInstant(json.path("until")));
            case "usage" -> new TaskEvent.UsageReport(ValueCodec.readUsage(json.path("usage")));
            case "warning" -> new TaskEvent.Warning(json.path("message").asText());
            default -> null;
        };
    }

    private static ObjectNode line(String kind) {
        return Json.object().put("event", kind);
    }
}
