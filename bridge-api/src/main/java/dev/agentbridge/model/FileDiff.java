package dev.agentbridge.model;

import java.util.List;
import java.util.Optional;

/** One file's changes, for review. Its text is the agent's: show it through {@link SafeText}. Immutable. */
public interface FileDiff {

    /** The file, and what happened to it. */
    Change change();

    /** How many lines were added. */
    int added();

    /** How many lines were removed. */
    int removed();

    /** What hunks cannot show, such as "binary file", a change of mode, or line endings that have become mixed. */
    List<String> notes();

    /** The hunks in unified format, read as UTF-8; empty for a binary or very large file. */
    String hunks();

    /** Names the file's new content, so that a change shows even where there are no hunks. Empty if the provider has no such name. */
    default Optional<String> contentId() {
        return Optional.empty();
    }
}
