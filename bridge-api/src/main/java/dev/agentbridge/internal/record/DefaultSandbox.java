package dev.agentbridge.internal.record;

import java.util.Optional;

/**
 * How much of a task is in the sandbox, where nobody has asked for it or against it. Immutable.
 *
 * @param problem why not all of it is, and the cure; empty if all is
 */
public record DefaultSandbox(Extent extent, String problem) {
    public static final DefaultSandbox WHOLE = new DefaultSandbox(Extent.WHOLE, "");

    /** What runs in a box. */
    public enum Extent {
        WHOLE,
        /** Setup, verify and hooks, but not the agent. */
        COMMANDS,
        NOTHING
    }

    /** What the owner is told, if anything is outside. */
    public Optional<String> warning() {
        return switch (extent) {
            case WHOLE -> Optional.empty();
            case COMMANDS ->
                Optional.of("the agent runs outside the sandbox, and has to ask for permission: " + problem);
            case NOTHING ->
                Optional.of(
                        "the task runs outside the sandbox, so the agent has to ask for permission, and setup and verify have"
                                + " all of your rights: " + problem);
        };
    }
}
