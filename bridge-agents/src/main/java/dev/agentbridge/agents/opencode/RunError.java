package dev.agentbridge.agents.opencode;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import java.util.Set;

/**
 * An {@code error} event of either major version.
 *
 * @param status the HTTP status that the error has or stands for; 0 where there is none
 */
record RunError(String type, String message, int status) {

    static RunError of(JsonNode error) {
        JsonNode details = error.has("data") ? error.path("data") : error;
        String type = Texts.bounded(Json.text(error, "type", "name"), 64);
        String message = Json.text(details, "message");
        int stated = details.path("statusCode").asInt(details.path("status").asInt());
        int status = switch (type) {
            case "provider.auth", "ProviderAuthError" -> 401;
            case "provider.rate-limit", "provider.free-limit", "provider.go-limit", "provider.chatgpt-limit" -> 429;
            case "provider.quota", "provider.budget-limit", "provider.model-budget-limit" -> 402;
            case "provider.internal", "provider.transport", "provider.timeout", "provider.invalid-output" -> 503;
            // 1.x gives a connection that failed no status.
            default -> stated == 0 && details.path("isRetryable").asBoolean() ? 503 : stated;
        };
        return new RunError(type, Texts.bounded(message.isEmpty() ? type : message), status);
    }

    /** Whether this is the error that opencode reports when a signal stops it. */
    boolean isAbort() {
        return Set.of("unknown", "aborted", "MessageAbortedError").contains(type);
    }
}
