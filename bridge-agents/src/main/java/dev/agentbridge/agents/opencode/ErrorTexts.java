package dev.agentbridge.agents.opencode;

import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import java.util.List;
import java.util.Optional;

/** What opencode's errors mean, whether they come from {@code run} or from {@code acp}. */
final class ErrorTexts {
    private static final List<String> DENIED = List.of(
            "The user has specified a rule which prevents", "Permission denied: ", "Blocked by configuration policy");
    private static final List<String> USAGE_LIMITS =
            List.of("FreeUsageLimitError", "Free usage limit", "Free usage exceeded", "GoUsageLimitError");

    private ErrorTexts() {}

    static boolean meansDeniedByRule(String error) {
        return DENIED.stream().anyMatch(error::startsWith);
    }

    static Optional<Failure> failureIn(String stderrLine) {
        boolean spent = stderrLine.contains("level=ERROR") && Texts.containsAny(stderrLine, USAGE_LIMITS);
        return spent
                ? Optional.of(new Failure(Failure.Cause.QUOTA, "opencode's usage limit is reached"))
                : Optional.empty();
    }
}
