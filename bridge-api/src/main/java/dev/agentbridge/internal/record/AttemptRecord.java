package dev.agentbridge.internal.record;

import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Usage;
import java.time.Duration;
import java.util.Optional;

/** One agent's finished attempt at a task. Immutable. */
public record AttemptRecord(
        String agent,
        int repairRound,
        Optional<Failure> failure,
        boolean isRetryable,
        Usage usage,
        Duration duration,
        Optional<String> commit)
        implements Attempt {
    public static AttemptRecord of(String agent, int repairRound, Outcome outcome, Usage usage, Duration duration) {
        return new AttemptRecord(
                agent, repairRound, outcome.failure(), outcome.retryable(), usage, duration, Optional.empty());
    }

    AttemptRecord withCommit(Optional<String> kept) {
        return new AttemptRecord(agent, repairRound, failure, isRetryable, usage, duration, kept);
    }
}
