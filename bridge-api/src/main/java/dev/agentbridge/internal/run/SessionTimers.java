package dev.agentbridge.internal.run;

import dev.agentbridge.internal.workspace.DirectoryFingerprint;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;

/**
 * The time limits of one agent's session: its timeout, its idle timeout, and the grace after its last word. None of them runs while the
 * agent waits for the owner. Times are those of {@link System#nanoTime}. Not thread-safe.
 */
final class SessionTimers {
    private static final Duration GRACE_AFTER_LAST_WORD = Duration.ofSeconds(5);

    private final Duration timeout;
    private final Duration idleTimeout;
    private final Path directory;
    private final long startedAt = System.nanoTime();
    private long waitedForOwner;
    private long lastWaitedAt = startedAt;
    private boolean isWaiting;
    private long busyWithFilesUntil = startedAt;
    private OptionalLong saidLastWordAt = OptionalLong.empty();

    SessionTimers(Duration timeout, Duration idleTimeout, Path directory) {
        this.timeout = timeout;
        this.idleTimeout = idleTimeout;
        this.directory = directory;
    }

    /** Takes note of what the agent is doing now. */
    void observe(long now, boolean waitsForOwner, boolean hasSaidLastWord) {
        if (isWaiting) {
            waitedForOwner += now - lastWaitedAt;
        }
        if (isWaiting || waitsForOwner) {
            lastWaitedAt = now;
        }
        isWaiting = waitsForOwner;
        saidLastWordAt = hasSaidLastWord ? OptionalLong.of(saidLastWordAt.orElse(now)) : OptionalLong.empty();
    }

    /** How much of the timeout is left. */
    Duration timeLeft() {
        return Duration.ofNanos(untilTimeout(System.nanoTime()));
    }

    boolean isPastTimeout(long now) {
        return untilTimeout(now) <= 0;
    }

    /** The nanoseconds until the first limit is reached; zero or less if one has been. */
    long untilFirstLimit(long now, long lastOutputAt) {
        long untilIdle = idleTimeout.toNanos() - Math.min(now - lastOutputAt, now - lastWaitedAt);
        long untilQuiet = saidLastWordAt.isPresent()
                ? Math.min(untilIdle, GRACE_AFTER_LAST_WORD.toNanos() - (now - saidLastWordAt.getAsLong()))
                : untilIdle > 0 ? untilIdle : untilIdleByFiles(now);
        return Math.min(untilTimeout(now), untilQuiet);
    }

    private long untilTimeout(long now) {
        return timeout.toNanos() - (now - startedAt - waitedForOwner);
    }

    /** An agent that prints nothing is still at work while its files change. The directory is read only when the answer depends on it. */
    private long untilIdleByFiles(long now) {
        if (now - busyWithFilesUntil >= 0) {
            busyWithFilesUntil = now
                    + idleTimeout
                            .minus(DirectoryFingerprint.sinceLastChange(directory))
                            .toNanos();
        }
        return busyWithFilesUntil - now;
    }
}
