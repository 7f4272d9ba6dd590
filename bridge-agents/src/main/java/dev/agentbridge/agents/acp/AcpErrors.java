package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ProviderErrors;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.spi.AgentResult;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the model provider's HTTP status in an agent's error. The protocol's only error code for such failures is
 * "authentication required".
 */
final class AcpErrors {
    private static final int AUTHENTICATION_REQUIRED = -32000;
    private static final Map<String, Integer> ERROR_KINDS = Map.of(
            "authentication_failed", 401,
            "billing_error", 402,
            "rate_limit", 429,
            "server_error", 500,
            "overloaded", 529);
    private static final Pattern NAMED_STATUS = Pattern.compile("(?:HTTP|[Ee]rror:) ([45]\\d\\d)\\b");

    private AcpErrors() {}

    /** Reports a JSON-RPC error. */
    static void report(AgentResult.Builder result, JsonNode error, AcpDialect dialect) {
        JsonNode data = error.path("data");
        String details = data.isTextual() ? data.asText() : Json.text(data, "details", "message");
        String message = error.path("message").asText() + (details.isEmpty() ? "" : ": " + details);
        int code = error.path("code").asInt();
        int status = code == AUTHENTICATION_REQUIRED
                ? 401
                : code >= 400 && code < 600
                        ? code
                        : ERROR_KINDS.getOrDefault(data.path("errorKind").asText(), statusIn(message));
        ProviderErrors.report(result, message, dialect.statusOf(message, status));
    }

    /** Reports an error that came as a message. */
    static void report(AgentResult.Builder result, String message, AcpDialect dialect) {
        ProviderErrors.report(result, message, dialect.statusOf(message, statusIn(message)));
    }

    private static int statusIn(String message) {
        Matcher status = NAMED_STATUS.matcher(Texts.bounded(message));
        return status.find() ? Integer.parseInt(status.group(1)) : 0;
    }
}
