package dev.agentbridge.internal.run;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** How often and how long one task has waited for quota. Not thread-safe. */
final class QuotaWaits {
    private static final int MOST_DOUBLINGS = 10;

    private int count;
    private Duration total = Duration.ZERO;

    /** Counts one more wait and returns its end, unless that would take the waits past what the request allows. */
    Optional<Instant> next(Instant now, Optional<Instant> reset, Duration allowed) {
        // The least pause grows, so that a provider that keeps naming a near reset is not asked every second.
        Instant earliest = now.plusSeconds(1L << Math.min(count++, MOST_DOUBLINGS));
        Instant until = reset.filter(earliest::isBefore).orElse(earliest);
        total = total.plus(Duration.between(now, until));
        return total.compareTo(allowed) <= 0 ? Optional.of(until) : Optional.empty();
    }
}
