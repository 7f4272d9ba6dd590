package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.BoundedMap;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.Usage;

/**
 * Adds up one run's tokens and cost. A result's {@code usage} field leaves sub-agents out, so its totals for each model
 * are read instead.
 */
final class UsageTally {
    private final Usage earlierRuns;
    private final BoundedMap<Boolean> countedMessages = new BoundedMap<>();
    private Usage confirmed = Usage.NONE;
    private Usage provisional = Usage.NONE;

    UsageTally(Usage earlierRuns) {
        this.earlierRuns = earlierRuns;
    }

    /**
     * Counts a message's tokens provisionally, until a result gives the totals. Every part of a message repeats the
     * same count, so each message id counts once.
     */
    void addMessage(JsonNode message) {
        String id = message.path("id").asText();
        if (countedMessages.get(id).isEmpty()) {
            countedMessages.put(id, true);
            JsonNode usage = message.path("usage");
            provisional = provisional.plus(Usage.of(
                    Json.sum(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
                    usage.path("output_tokens").asLong()));
        }
    }

    void addResult(JsonNode result) {
        // "modelUsage" covers the whole conversation, and is all that older versions give.
        JsonNode added = result.path("model_usage_since_last_result");
        Usage reported = added.isObject()
                ? confirmed.plus(sum(added))
                : sum(result.path("modelUsage")).minus(earlierRuns);
        // The result of a crash may have zeroes for totals.
        confirmed = reported.totalTokens() < total().totalTokens() ? total().asPartial() : reported;
        provisional = Usage.NONE;
    }

    Usage total() {
        return confirmed.plus(provisional);
    }

    private static Usage sum(JsonNode models) {
        Usage sum = Usage.NONE;
        for (JsonNode model : models) {
            Usage tokens = Usage.of(
                    Json.sum(model, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
                    model.path("outputTokens").asLong());
            if (tokens.totalTokens() == 0) {
                continue;
            }
            // For a model that it has no price for, Claude Code gives a cost at another model's price.
            boolean priced = model.path("costUSD").isNumber()
                    && !model.path("costBasis").asText().equals("unknown");
            sum = sum.plus(priced ? tokens.withCostUsd(model.path("costUSD").asDouble()) : tokens.asPartial());
        }
        return sum;
    }
}
