package dev.agentbridge.model;

import java.util.List;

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
}
