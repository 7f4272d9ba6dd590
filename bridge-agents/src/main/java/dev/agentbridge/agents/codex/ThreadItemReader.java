package dev.agentbridge.agents.codex;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.BoundedMap;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentResult;
import java.util.List;
import java.util.function.Consumer;

/**
 * Turns a thread's items (messages, commands, edits and tool calls) into events and refusals. {@code exec} names their
 * fields in snake case, and the app server in camel case.
 */
final class ThreadItemReader {
    /** codex cancels a call for whose approval it can ask nobody, and may blame the user. */
    private static final List<String> CANCELLED_UNAPPROVED = List.of(
            "user cancelled MCP tool call",
            "MCP tool call cancelled before approval",
            "MCP tool call cancelled: interactive approval");

    private final AgentResult.Builder result;
    private final Consumer<TaskEvent> events;
    private final SandboxDenialDetector denials;
    private final BoundedMap<Boolean> announced = new BoundedMap<>();

    ThreadItemReader(AgentResult.Builder result, Consumer<TaskEvent> events, SandboxDenialDetector denials) {
        this.result = result;
        this.events = events;
        this.denials = denials;
    }

    void started(JsonNode item) {
        if (item.has("command")) {
            announced.put(item.path("id").asText(), true);
            events.accept(new TaskEvent.Command(commandOf(item)));
        }
    }

    /**
     * Reads a finished item. One that codex asked about is not searched for refusals: its answer is on record, and an
     * approved command runs outside the sandbox.
     */
    void completed(JsonNode item, boolean unasked) {
        switch (item.path("type").asText()) {
            case "agent_message", "agentMessage" -> {
                result.answer(item.path("text").asText());
                events.accept(new TaskEvent.Message(item.path("text").asText()));
            }
            case "command_execution", "commandExecution" -> {
                if (announced.remove(item.path("id").asText()).isEmpty()) {
                    events.accept(new TaskEvent.Command(commandOf(item)));
                }
                JsonNode exitCode = item.has("exitCode") ? item.path("exitCode") : item.path("exit_code");
                if (exitCode.isIntegralNumber()) {
                    events.accept(new TaskEvent.CommandExit(commandOf(item), exitCode.asInt()));
                }
                if (unasked) {
                    denials.refusalsIn(
                                    item.path("command").asText(),
                                    Json.text(item, "aggregated_output", "aggregatedOutput"))
                            .forEach(this::refuse);
                }
            }
            case "file_change", "fileChange" -> {
                if (item.path("status").asText().equals("completed")) {
                    paths(item).forEach(path -> events.accept(new TaskEvent.FileChange(path)));
                }
            }
            case "mcp_tool_call", "mcpToolCall" -> {
                if (unasked && lackedApproval(item)) {
                    refuse(refusalOf(item));
                }
            }
            case "error" ->
                events.accept(new TaskEvent.Warning(item.path("message").asText()));
            default -> {}
        }
    }

    void refuse(Refusal refusal) {
        result.addRefusal(refusal);
        events.accept(new TaskEvent.Refused(refusal));
    }

    void warn(String message) {
        events.accept(new TaskEvent.Warning(Texts.bounded(message)));
    }

    static boolean lackedApproval(JsonNode mcpCall) {
        String error = Json.text(mcpCall.path("error"), "message");
        return error.contains("requires approval")
                || CANCELLED_UNAPPROVED.stream().anyMatch(error::startsWith);
    }

    /** Describes an item as the refusal to report if it is denied. */
    static Refusal refusalOf(JsonNode item) {
        if (item.has("command")) {
            return Refusal.of(Refusal.COMMAND, commandOf(item));
        }
        return item.has("changes")
                ? editRefusal(paths(item))
                : Refusal.of(
                        Refusal.TOOL,
                        Texts.bounded(item.path("server").asText() + "/"
                                + item.path("tool").asText()));
    }

    static Refusal editRefusal(List<String> paths) {
        return Refusal.of(Refusal.EDIT, Texts.bounded(String.join(", ", paths)))
                .withNeed(
                        "",
                        paths.size() > 1
                                ? paths.stream().limit(20).map(Texts::bounded).toList()
                                : List.of());
    }

    private static List<String> paths(JsonNode item) {
        return item.path("changes")
                .valueStream()
                .map(change -> change.path("path").asText())
                .toList();
    }

    private static String commandOf(JsonNode item) {
        return SandboxDenialDetector.withoutShellWrapper(item.path("command").asText());
    }
}
