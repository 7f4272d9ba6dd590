package dev.agentbridge.agents.claude;

import static java.util.Map.entry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ProviderErrors;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.AgentResult;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;

/**
 * Decides whether a turn succeeded, from its {@code result} event and the events before it. The result's subtype is not
 * enough, since failed turns can have the subtype "success" too.
 */
final class TurnOutcome {
    /** What each {@code terminal_reason} means, apart from "completed" and "api_error". */
    private static final Map<String, String> EARLY_ENDS = Map.ofEntries(
            entry("blocking_limit", "the conversation filled the model's context"),
            entry("prompt_too_long", "the conversation is too long for the model"),
            entry("rapid_refill_breaker", "the context filled up again after each compaction"),
            entry("image_error", "an image could not be sent to the model"),
            entry("model_error", "the call to the model failed"),
            entry("malformed_tool_use_exhausted", "the model kept making malformed tool calls"),
            entry("aborted_streaming", "it was interrupted while the model answered"),
            entry("aborted_tools", "it was interrupted while a tool ran"),
            entry("stop_hook_prevented", "a Stop hook ended the turn"),
            entry("hook_stopped", "a hook ended the turn"),
            entry("tool_deferred", "a hook put a tool call off"),
            entry("tool_deferred_unavailable", "a tool whose call was put off is gone"),
            entry("max_turns", "it reached its limit of turns"),
            entry("background_requested", "the session was moved to the background"),
            entry("conversation_ended", "the conversation was ended"),
            entry("budget_exhausted", "it reached its limit of cost"),
            entry("five_hour_line_reached", "it reached its share of the five-hour usage limit"),
            entry("structured_output_retry_exhausted", "the model's answers did not fit the schema"),
            entry("turn_setup_failed", "the turn could not be set up"));

    /** The codes, of an API error or of a failed start, that only the owner's sign-in can cure. */
    private static final Set<String> SIGN_IN = Set.of(
            "authentication_failed",
            "oauth_org_not_allowed",
            "account_on_hold",
            "verification_required",
            "cloud_credential_error",
            "org_pin_api_key_conflict",
            "org_pin_mismatch",
            "org_verify_failed",
            "org_signin_ended",
            "gateway_signin_required",
            "gateway_access_denied",
            "consumer_terms_review_in_terminal",
            "consumer_terms_accept_on_web");

    private static final Set<String> UNFINISHED_ANSWERS =
            Set.of("refusal", "max_tokens", "model_context_window_exceeded");

    private String apiError = "";
    private boolean blockedByHook;
    private long limitResetsAt;
    private String retriedError = "";
    private int retriedStatus;

    /** Takes the error code on the main agent's latest message, which is empty when the model answered. */
    void onMessage(String errorCode) {
        apiError = Texts.bounded(errorCode, 64);
        blockedByHook = false;
    }

    /** Takes the failure of a request that Claude Code is about to repeat. The status is 0 if there was no reply. */
    void onRetry(int status, String errorCode) {
        retriedStatus = status;
        retriedError = errorCode.isEmpty() ? "unknown" : Texts.bounded(errorCode, 64);
    }

    void forgetRetries() {
        retriedError = "";
    }

    /** Reports what kept failing as the cause of a turn that was cut short during its retries. Does nothing for any other turn. */
    void reportRetries(AgentResult.Builder result) {
        if (!retriedError.isEmpty()) {
            ProviderErrors.report(
                    result,
                    "Claude Code stopped while its requests to the model failed: " + retriedError
                            + (retriedStatus == 0 ? "" : " (status " + retriedStatus + ")"),
                    SIGN_IN.contains(retriedError) ? 401 : retriedStatus);
        }
    }

    /** A hook that blocks the prompt leaves a result that looks like an answer. */
    void onBlockedByHook() {
        blockedByHook = true;
    }

    /**
     * Keeps the reset time only of a limit that rejected a request. Other limits report one too, but it has no bearing
     * on a later failure.
     */
    void onRateLimit(JsonNode info) {
        limitResetsAt = info.path("status").asText().equals("rejected")
                ? info.path("resetsAt").asLong()
                : 0;
    }

    boolean isComplete(JsonNode event) {
        return !event.path("is_error").asBoolean(true)
                && event.path("subtype").asText().equals("success")
                && Set.of("", "completed").contains(Json.text(event, "terminal_reason"))
                && !UNFINISHED_ANSWERS.contains(Json.text(event, "stop_reason"))
                && !blockedByHook;
    }

    /** Puts the failure of a turn that is not complete on the run's result. */
    void report(JsonNode event, AgentResult.Builder result) {
        String reason = Json.text(event, "terminal_reason");
        String message = Texts.bounded(message(event));
        int status = event.path("api_error_status").asInt();
        if (SIGN_IN.contains(apiError) || SIGN_IN.contains(Json.text(event, "startup_failure_reason"))) {
            result.failure(new Failure(Failure.Cause.AUTH, message));
        } else if (apiError.equals("billing_error")) {
            result.failure(new Failure(Failure.Cause.QUOTA, message));
        } else if (reason.equals("five_hour_line_reached") || (apiError.equals("rate_limit") && limitResetsAt > 0)) {
            result.retryableFailure(new Failure(Failure.Cause.QUOTA, message));
        } else if (apiError.equals("rate_limit")) {
            ProviderErrors.report(result, message, 429);
        } else if (apiError.equals("overloaded") || apiError.equals("server_error")) {
            result.retryableFailure(new Failure(Failure.Cause.AGENT_ERROR, message));
        } else if (reason.equals("budget_exhausted")
                || event.path("subtype").asText().equals("error_max_budget_usd")) {
            result.failure(new Failure(Failure.Cause.BUDGET, message));
        } else if (reason.equals("structured_output_retry_exhausted")
                || event.path("subtype").asText().equals("error_max_structured_output_retries")) {
            result.failure(new Failure(Failure.Cause.INVALID_ANSWER, message));
        } else if (!retriedError.isEmpty()
                && apiError.isEmpty()
                && status == 0
                && (reason.isEmpty() || reason.startsWith("aborted_"))) {
            reportRetries(result);
        } else if (event.path("is_error").asBoolean(true)) {
            ProviderErrors.report(result, message, status);
        } else {
            // The text is a hook's or the model's, so it must not be searched for a provider's errors.
            result.failure(new Failure(Failure.Cause.AGENT_ERROR, message));
        }
        result.retryAfter(
                limitResetsAt > 0
                        ? Duration.ofSeconds(limitResetsAt - Instant.now().getEpochSecond())
                        : null);
    }

    private String message(JsonNode event) {
        String reason = Json.text(event, "terminal_reason");
        String stopReason = Json.text(event, "stop_reason");
        String errors = String.join("; ", Json.texts(event.path("errors")));
        boolean isError = event.path("is_error").asBoolean(true);
        String said = errors.isEmpty() && (isError || blockedByHook) ? Json.text(event, "result") : errors;
        String meaning = EARLY_ENDS.get(reason);
        if (meaning != null) {
            return "Claude Code stopped early: " + meaning + (said.isBlank() ? "" : " (" + said + ")");
        }
        if (!said.isBlank()) {
            return said;
        }
        return UNFINISHED_ANSWERS.contains(stopReason)
                ? "the model did not finish its answer (" + stopReason + ")"
                : "Claude Code ended in a way that the bridge does not know ("
                        + (event.path("subtype").asText() + " " + reason).strip() + ")";
    }
}
