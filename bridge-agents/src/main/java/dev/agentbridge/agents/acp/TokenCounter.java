package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.Usage;
import java.util.OptionalDouble;

/** What one run has consumed, from the several ways in which agents report it. Not thread-safe. */
final class TokenCounter {
    private Usage tokens = Usage.NONE;
    private Usage earlierTurns = Usage.NONE;
    private OptionalDouble sessionCost = OptionalDouble.empty();
    private double earlierCost;
    private boolean active;
    private boolean calledTools;
    private boolean calledSubAgent;

    /** Notes what a resumed session had cost, since the protocol reports a session's running cost. */
    void resume(Usage earlier) {
        earlierCost = earlier.costUsd().orElse(0);
    }

    void beginTurn(AcpDialect dialect) {
        if (!dialect.has(Quirk.SUMS_TURNS)) {
            earlierTurns = earlierTurns.plus(tokens);
            tokens = Usage.NONE;
        }
    }

    void noteText() {
        active = true;
    }

    void noteCall(boolean subAgent) {
        active = true;
        calledTools = true;
        calledSubAgent |= subAgent;
    }

    void addRequest(JsonNode counts, AcpDialect dialect) {
        tokens = tokens.plus(read(counts, dialect));
    }

    /** Takes the turn's total, which replaces the sum of its requests unless it counts less. */
    void setTurn(JsonNode counts, AcpDialect dialect) {
        Usage turn = read(counts, dialect);
        tokens = turn.totalTokens() >= tokens.totalTokens() ? turn : tokens;
    }

    void setSessionCost(double dollars) {
        sessionCost = OptionalDouble.of(dollars);
    }

    boolean hasTokens() {
        return tokens.totalTokens() > 0;
    }

    Usage total(AcpDialect dialect) {
        boolean priced = sessionCost.isPresent()
                && !(dialect.has(Quirk.ZERO_COST_MEANS_NO_PRICE) && sessionCost.getAsDouble() == 0);
        Usage all = earlierTurns.plus(tokens);
        Usage total = priced ? all.withCostUsd(sessionCost.getAsDouble() - earlierCost) : all;
        return (active && !hasTokens()) || dialect.usageIsPartial(calledTools, calledSubAgent)
                ? total.asPartial()
                : total;
    }

    /**
     * Some agents include cached and reasoning tokens in the input and output counts, and others list them separately.
     * Comparing with the total tells which.
     */
    private static Usage read(JsonNode counts, AcpDialect dialect) {
        long input = counts.path("inputTokens").asLong();
        long output = counts.path("outputTokens").asLong();
        long cached = Json.sum(counts, "cachedReadTokens", "cachedWriteTokens");
        long thoughts = counts.path("thoughtTokens").asLong();
        long beside = counts.path("totalTokens").asLong(input + output + cached + thoughts) - input - output;
        boolean onlyThoughtsBeside = beside == thoughts && beside != cached;
        long cachedBeside = beside >= cached && !onlyThoughtsBeside ? cached : 0;
        boolean thoughtsBeside = dialect.has(Quirk.COUNTS_THOUGHTS_APART) || beside - cachedBeside >= thoughts;
        return Usage.of(input + cachedBeside, output + (thoughtsBeside ? thoughts : 0));
    }
}
