package dev.agentbridge.model;

import java.time.Instant;

/**
 * An event from a task's log. Immutable.
 *
 * @param event what happened, masked, and with a very long text cut
 */
public record LoggedEvent(TaskEvent event) {
    /** When it happened. */
    public Instant at() {
        return event.at();
    }
}
