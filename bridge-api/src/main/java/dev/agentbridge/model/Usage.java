package dev.agentbridge.model;

import java.util.Locale;
import java.util.Objects;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** What a run consumed. Cached and reasoning tokens are included in the counts. Immutable. */
public final class Usage {

    /** No tokens, and no cost reported. */
    public static final Usage NONE = new Usage(0, 0, null);

    // Far above any real count, and low enough that sums of untrusted counts cannot overflow.
    private static final long MOST_TOKENS = 1L << 52;

    private final long inputTokens;
    private final long outputTokens;
    private final @Nullable Double costUsd;

    private Usage(long inputTokens, long outputTokens, @Nullable Double costUsd) {
        this.inputTokens = Math.max(0, Math.min(inputTokens, MOST_TOKENS));
        this.outputTokens = Math.max(0, Math.min(outputTokens, MOST_TOKENS));
        this.costUsd =
                costUsd == null || !Double.isFinite(costUsd) ? null : Math.max(0, Math.rint(costUsd * 1e9) / 1e9);
    }

    /** These tokens, with no cost reported. A negative count is taken as zero. */
    public static Usage of(long inputTokens, long outputTokens) {
        return new Usage(inputTokens, outputTokens, null);
    }

    /** This usage with a cost in US dollars. */
    public Usage withCostUsd(double costUsd) {
        return new Usage(inputTokens, outputTokens, costUsd);
    }

    /** Tokens sent to the model. */
    public long inputTokens() {
        return inputTokens;
    }

    /** Tokens that the model produced. */
    public long outputTokens() {
        return outputTokens;
    }

    /** Input and output together, which is what a budget counts. */
    public long totalTokens() {
        return inputTokens + outputTokens;
    }

    /** The cost in US dollars, where the agent reports one. */
    public OptionalDouble costUsd() {
        return costUsd == null ? OptionalDouble.empty() : OptionalDouble.of(costUsd);
    }

    /** The sum, which has a cost if either part has one. */
    public Usage plus(Usage other) {
        Usage sum = of(inputTokens + other.inputTokens, outputTokens + other.outputTokens);
        return costUsd == null && other.costUsd == null
                ? sum
                : sum.withCostUsd(costUsd().orElse(0) + other.costUsd().orElse(0));
    }

    /** What was added since an earlier total. */
    public Usage minus(Usage earlier) {
        Usage added = of(inputTokens - earlier.inputTokens, outputTokens - earlier.outputTokens);
        return costUsd == null
                ? added
                : added.withCostUsd(costUsd - earlier.costUsd().orElse(0));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Usage that
                && inputTokens == that.inputTokens
                && outputTokens == that.outputTokens
                && Objects.equals(costUsd, that.costUsd);
    }

    @Override
    public int hashCode() {
        return Objects.hash(inputTokens, outputTokens, costUsd);
    }

    @Override
    public String toString() {
        return inputTokens + " in, " + outputTokens + " out"
                + (costUsd == null ? "" : String.format(Locale.ROOT, ", $%.4f", costUsd));
    }
}
