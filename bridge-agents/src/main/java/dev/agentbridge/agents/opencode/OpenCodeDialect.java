package dev.agentbridge.agents.opencode;

import dev.agentbridge.agents.acp.AcpDialect;
import dev.agentbridge.agents.acp.Quirk;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import java.util.List;
import java.util.Optional;

/** What opencode's messages mean, where the protocol leaves that open. Both versions word their errors alike, also in {@code run}. */
record OpenCodeDialect(boolean isVersion2) implements AcpDialect {
    private static final List<String> DENIED = List.of(
            "The user has specified a rule which prevents", "Permission denied: ", "Blocked by configuration policy");
    private static final List<String> USAGE_LIMITS =
            List.of("FreeUsageLimitError", "Free usage limit", "Free usage exceeded", "GoUsageLimitError");

    @Override
    public boolean has(Quirk quirk) {
        return switch (quirk) {
            // Its modes are agents, and the adapter's configuration makes them ask.
            case ASKS_IN_EVERY_MODE, IGNORES_MENTIONS, REPORTS_EDITS_AS_WRITES, ZERO_COST_MEANS_NO_PRICE -> true;
            case NAMES_FILES_LATE -> !isVersion2;
            default -> false;
        };
    }

    @Override
    public boolean meansDeniedByRule(String error) {
        return DENIED.stream().anyMatch(error::startsWith);
    }

    @Override
    public Optional<Failure> failureIn(String stderrLine) {
        return stderrLine.contains("level=ERROR") && Texts.containsAny(stderrLine, USAGE_LIMITS)
                ? Optional.of(new Failure(Failure.Cause.QUOTA, "opencode's usage limit is reached"))
                : Optional.empty();
    }

    /** Version 1 reports only the turn's last model call, and neither version counts a sub-agent's. */
    @Override
    public boolean usageIsPartial(boolean calledTools, boolean calledSubAgent) {
        return isVersion2 ? calledSubAgent : calledTools;
    }
}
