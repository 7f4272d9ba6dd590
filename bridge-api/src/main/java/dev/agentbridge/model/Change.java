package dev.agentbridge.model;

/**
 * A file that a task changed. A rename is a deletion and an addition. Immutable.
 *
 * @param path relative to the repository's root, with {@code /} between names
 * @param kind what happened to it
 */
public record Change(String path, Kind kind) {

    /** What can happen to a file. */
    public enum Kind {
        /** It is new. */
        ADDED,
        /** Its content, mode or type changed. */
        MODIFIED,
        /** It is gone. */
        DELETED
    }
}
