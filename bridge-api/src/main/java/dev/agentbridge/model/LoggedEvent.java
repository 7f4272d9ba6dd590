package dev.agentbridge.model;

import java.time.Instant;

/**
 * An event from a task's log. Immutable.
 *
 * @param at when it happened
 * @param event what happened, masked, and with a very long text cut
 */
public record LoggedEvent(Instant at, TaskEvent event) {}
