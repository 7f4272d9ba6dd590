package dev.agentbridge.model;

import java.time.Duration;
import java.util.Optional;

/** One agent's try at a task. A task has several if it runs in a pool, or is repaired. Immutable. */
public interface Attempt {

    /** The profile that was tried. */
    String agent();

    /** Which round of repair this was, counted from 1; 0 for a first try. */
    int repairRound();

    /** Why the try failed, or why the profile was skipped. */
    Optional<Failure> failure();

    /** Whether that reason passes by itself; see {@link Task#isRetryable()}. */
    boolean isRetryable();

    /** What the try consumed. */
    Usage usage();

    /** How long the agent ran. */
    Duration duration();

    /** The commit that keeps what this try changed, when the task moved on without it. */
    Optional<String> commit();
}
