package dev.agentbridge.model;

import java.time.Duration;
import java.util.Optional;

/** One agent's try at a task. A task in a pool may have several. Immutable. */
public interface Attempt {

    /** The profile that was tried. */
    String agent();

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
