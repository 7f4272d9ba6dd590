package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Texts;
import java.util.List;

/** Turns the {@code system} events that matter to the owner into warnings. The others only report progress. */
final class SystemWarnings {
    private SystemWarnings() {}

    static List<String> of(JsonNode event) {
        String status = event.path("status").asText();
        return switch (event.path("subtype").asText()) {
            case "init" ->
                event.path("mcp_servers")
                        .valueStream()
                        .filter(server -> server.path("status").asText().matches("failed|needs-auth"))
                        .map(server -> quoting("Claude Code could not connect to an MCP server", server, "name"))
                        .toList();
            case "api_retry" -> List.of(quoting("Claude Code is retrying after", event, "error"));
            case "informational" ->
                event.path("level").asText().equals("warning")
                        ? List.of(quoting("Claude Code warns", event, "content"))
                        : List.of();
            case "model_refusal_fallback" ->
                List.of(quoting("the model declined, and Claude Code went on with another", event, "fallback_model"));
            case "model_refusal_no_fallback" -> List.of(quoting("a model declined to answer", event, "original_model"));
            case "task_notification" ->
                status.equals("failed") && event.path("task_type").asText().matches("|local_agent|local_workflow")
                        ? List.of(quoting("a task that Claude Code started failed", event, "summary"))
                        : List.of();
            case "status" ->
                event.path("compact_result").asText().equals("failed")
                        ? List.of(quoting("Claude Code could not compact its context", event, "compact_error"))
                        : List.of();
            case "plugin_install" ->
                status.equals("failed")
                        ? List.of(quoting("Claude Code could not install a plugin", event, "error"))
                        : List.of();
            case "session_writes_lost" ->
                List.of(quoting("Claude Code could not save the conversation", event, "error_code"));
            default -> List.of();
        };
    }

    private static String quoting(String what, JsonNode event, String field) {
        return what + ": " + Texts.bounded(event.path(field).asText());
    }
}
