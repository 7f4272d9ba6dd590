package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.AgentResult;
import java.util.regex.Pattern;

/** Tells quota and sign-in failures from others. Give it a run's final error only, never an answer or a command's output. */
public final class ProviderErrors {
    private static final Pattern QUOTA = Pattern.compile(
            "(?i)usage limit|rate[ _-]limit|(?<!disk )quota (?:exceeded|reached)|exceeded your current quota|insufficient_quota|RESOURCE_EXHAUSTED|credits? balance is too low|hit your limit|(?:status|code|error):? 429\\b|too many requests");
    private static final Pattern RESETS = Pattern.compile("(?i)try again (?:at|in|later)|\\bresets\\b");
    private static final Pattern AUTH = Pattern.compile(
            "(?i)(?:status|code|error):? 401\\b|unauthorized|unauthenticated|authentication (?:required|failed|expired)|missing environment variable|(?:invalid|incorrect) api key|not (?:logged|signed) in|(?:log|sign) in again");

    private static final Pattern NEEDS_PAYMENT = Pattern.compile(
            "(?i)insufficient_quota|exceeded your current quota|credits?\\b|billing|spend(?:ing)? (?:cap|limit)|upgrade to");
    private static final Pattern OUTAGE = Pattern.compile(
            "(?i)(?:status|code|error|HTTP):? (?:408|5\\d\\d)\\b|overloaded|high demand|at capacity|no capacity|service unavailable|bad gateway|gateway time-?out|internal server error|stream disconnected|connection (?:error|refused|reset|closed)|(?:unable|failed) to connect|cannot connect|request timed out|ECONNRE(?:SET|FUSED)|ETIMEDOUT|socket hang up|fetch failed");

    private ProviderErrors() {}

    /** Puts a run's final error on its result, marked as retryable if it is an outage, or a limit that resets by itself. */
    public static AgentResult.Builder report(AgentResult.Builder result, String message, int status) {
        Failure failure = classify(message, status);
        boolean passes = switch (failure.cause()) {
            case QUOTA ->
                status != 402
                        && (RESETS.matcher(failure.message()).find()
                                || !NEEDS_PAYMENT.matcher(failure.message()).find());
            case AGENT_ERROR ->
                status == 408
                        || (status >= 500 && status < 600)
                        || (status < 400 && OUTAGE.matcher(failure.message()).find());
            default -> false;
        };
        return passes ? result.retryableFailure(failure) : result.failure(failure);
    }

    /** Classifies by HTTP status, or by the text where the status is 0 or says nothing. */
    public static Failure classify(String message, int status) {
        String text = message.isBlank() ? "the agent reported an error without a message" : Texts.bounded(message);
        if (status == 429
                || status == 402
                || (status != 401 && QUOTA.matcher(text).find())) {
            return new Failure(Failure.Cause.QUOTA, text);
        }
        return new Failure(
                status == 401 || AUTH.matcher(text).find() ? Failure.Cause.AUTH : Failure.Cause.AGENT_ERROR, text);
    }
}
