package dev.agentbridge.internal.record;

import dev.agentbridge.model.Usage;

/**
 * A conversation that an agent can resume. Immutable.
 *
 * @param usage what it has consumed so far, which some agents count again in their totals
 */
public record Conversation(String id, Usage usage) {}
