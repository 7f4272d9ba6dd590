package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Failure;
import java.util.regex.Pattern;

/** Tells quota and sign-in failures from others. Give it a run's final error only, never an answer or a command's output. */
public final class ProviderErrors {
    private static final Pattern QUOTA = Pattern.compile(
            "(?i)usage limit|rate[ _-]limit|(?<!disk )quota (?:exceeded|reached)|exceeded your current quota|insufficient_quota|RESOURCE_EXHAUSTED|credits? balance is too low|hit your limit|(?:status|code|error):? 429\\b|too many requests");
    private static final Pattern AUTH = Pattern.compile(
            "(?i)(?:status|code|error):? 401\\b|unauthorized|unauthenticated|authentication (?:required|failed|expired)|missing environment variable|(?:invalid|incorrect) api key|not (?:logged|signed) in|(?:log|sign) in again");

    private ProviderErrors() {}

    /** Classifies by HTTP status, or by the text where the status is 0 or says nothing. */
    public static Failure classify(String message, int status) {
        String text = message.isBlank() ? "the agent reported an error without a message" : Texts.bounded(message);
        if (status == 429 || (status != 401 && QUOTA.matcher(text).find())) {
            return new Failure(Failure.Cause.QUOTA, text);
        }
        return new Failure(
                status == 401 || AUTH.matcher(text).find() ? Failure.Cause.AUTH : Failure.Cause.AGENT_ERROR, text);
    }
}
