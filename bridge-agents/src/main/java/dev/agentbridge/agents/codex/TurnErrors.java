package dev.agentbridge.agents.codex;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.ProviderErrors;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.AgentResult;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads the error that ends a turn, or that codex was retrying after when the turn was cut short. {@code exec} gives only its text; the app server adds a code. */
final class TurnErrors {
    private static final int PAYMENT_REQUIRED = 402;
    private static final int UNAVAILABLE = 503;
    private static final Pattern UNPAID = Pattern.compile(
            "(?i)out of credits|spend (?:cap|limit)|with your ChatGPT plan, upgrade|workspace credit limit");
    private static final Pattern OUTAGE = Pattern.compile(
            "(?i)capacity (?:is )?unavailable|^Connection failed|Error while reading the server response|error sending request");

    private TurnErrors() {}

    static void report(AgentResult.Builder result, JsonNode error) {
        String message = Texts.bounded(error.path("message").asText());
        int status = statusOf(error.path("codexErrorInfo"));
        if (UNPAID.matcher(message).find()) {
            status = PAYMENT_REQUIRED;
        } else if (status == 0
                && OUTAGE.matcher(message).find()
                && ProviderErrors.classify(message, 0).cause() == Failure.Cause.AGENT_ERROR) {
            status = UNAVAILABLE;
        }
        ProviderErrors.report(result, message, status);
    }

    /** The HTTP status that a code stands for, or 0 where only the text can tell. */
    private static int statusOf(JsonNode info) {
        Map.Entry<String, JsonNode> code = info.propertyStream().findFirst().orElse(Map.entry(info.asText(), info));
        return switch (code.getKey()) {
            case "usageLimitExceeded", "rateLimitExceeded" -> 429;
            case "apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded" ->
                PAYMENT_REQUIRED;
            case "unauthorized" -> 401;
            case "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable" ->
                UNAVAILABLE;
            case "httpConnectionFailed",
                    "responseStreamConnectionFailed",
                    "responseStreamDisconnected",
                    "responseTooManyFailedAttempts" ->
                code.getValue().path("httpStatusCode").asInt(UNAVAILABLE);
            case "badRequest",
                    "contextWindowExceeded",
                    "sessionBudgetExceeded",
                    "modelNotFound",
                    "cyberPolicy",
                    "bioPolicy",
                    "misalignmentPolicyViolation",
                    "inferenceHookDenied",
                    "tooManyDenials",
                    "sandboxError",
                    "threadRollbackFailed",
                    "activeTurnNotSteerable" -> 400;
            default -> 0;
        };
    }
}
