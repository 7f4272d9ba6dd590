package dev.agentbridge.internal.record;

import dev.agentbridge.model.TaskRequest;
import java.util.Optional;

/**
 * Where a task comes from, which decides what it starts with and how far it is trusted. Immutable.
 *
 * @param continues the id of the task whose changes this one starts from
 * @param imported whether the task ran on another machine
 * @param verifyUntrusted whether the verify command came from an imported file, and the owner has not agreed to it
 * @param briefing what a follow-up is told about the tasks before it; empty for any other task
 */
public record Origin(Optional<String> continues, boolean imported, boolean verifyUntrusted, String briefing) {
    /** A task that the owner submitted here, and that starts from no other. */
    public static final Origin FRESH = new Origin(Optional.empty(), false, false, "");

    /** That of a task from another machine, whose verify command, if it has one, the owner has yet to agree to. */
    public static Origin ofImport(TaskRequest request) {
        return new Origin(Optional.empty(), true, request.verify().isPresent(), "");
    }
}
