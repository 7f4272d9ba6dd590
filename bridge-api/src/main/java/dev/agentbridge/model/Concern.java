package dev.agentbridge.model;

import java.util.List;

/**
 * Something about a task's changes that may be right, but that only the owner can judge. They are not applied until it is accepted. Immutable.
 *
 * @param message what happened, in a sentence. It names files and tests of the agent's, so show it through {@link SafeText}
 * @param paths the changed files that it is about, as {@link Change} writes them
 * @param isAccepted whether the owner has accepted it, for these changes or beforehand
 */
public record Concern(Kind kind, String message, List<String> paths, boolean isAccepted) {
    /** Copies the list. */
    public Concern {
        paths = List.copyOf(paths);
    }

    /** What a concern is about. */
    public enum Kind {
        /** The pass rests on changes to the check itself, or the check got weaker. */
        CHECK,
        /** An added line holds a secret. */
        SECRET
    }
}
