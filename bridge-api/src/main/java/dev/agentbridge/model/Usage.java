package dev.agentbridge.model;

import java.util.Locale;
import java.util.Objects;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** What a run consumed. Cached and reasoning tokens are included in the counts. Immutable. */
public final class Usage {

    /** No tokens, and no cost reported. */
    public static final Usage NONE = new Usage(0, 0, null, false);

    // Far above any real count, and low enough that sums of untrusted counts cannot overflow.
    private static final long MOST_TOKENS = 1L << 52;

    private final long inputTokens;
    private final long outputTokens;
    private final @Nullable Double costUsd;
    private final boolean partial;

    private Usage(long inputTokens, long outputTokens, @Nullable Double costUsd, boolean partial) {
        this.partial = partial;
        this.inputTokens = Math.max(0, Math.min(inputTokens, MOST_TOKENS));
        this.outputTokens = Math.max(0, Math.min(outputTokens, MOST_TOKENS));
        this.costUsd =
                costUsd == null || !Double.isFinite(costUsd) ? null : Math.max(0, Math.rint(costUsd * 1e9) / 1e9);
    }

    /** These tokens, with no cost reported. A negative count is taken as zero. */
    public static Usage of(long inputTokens, long outputTokens) {
        return new Usage(inputTokens, outputTokens, null, false);
    }

    /** This usage with a cost in US dollars. */
    public Usage withCostUsd(double costUsd) {
        return new Usage(inputTokens, outputTokens, costUsd, partial);
    }

    /** This usage, marked as leaving something out. */
    public Usage asPartial() {
        return new Usage(inputTokens, outputTokens, costUsd, true);
    }

    /**
     * Whether more may have been consumed than this says: a run was cut short before it reported its totals, an agent does
     * not report everything, or the cost leaves out tokens that have no price.
     */
    public boolean isPartial() {
        return partial;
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

    /** The sum, which has a cost if either part has one. It is partial if either is, or if that cost leaves tokens out. */
    public Usage plus(Usage other) {
        boolean priced = costUsd != null || other.costUsd != null;
        return new Usage(
                inputTokens + other.inputTokens,
                outputTokens + other.outputTokens,
                priced ? Double.valueOf(costUsd().orElse(0) + other.costUsd().orElse(0)) : null,
                partial || other.partial || (priced && (hasUnpricedTokens() || other.hasUnpricedTokens())));
    }

    /** What was added since an earlier total. It is partial if this one is. */
    public Usage minus(Usage earlier) {
        return new Usage(
                inputTokens - earlier.inputTokens,
                outputTokens - earlier.outputTokens,
                costUsd == null
                        ? null
                        : Double.valueOf(costUsd - earlier.costUsd().orElse(0)),
                partial);
    }

    private boolean hasUnpricedTokens() {
        return costUsd == null && totalTokens() > 0;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Usage that
                && inputTokens == that.inputTokens
                && outputTokens == that.outputTokens
                && Objects.equals(costUsd, that.costUsd)
                && partial == that.partial;
    }

    @Override
    public int hashCode() {
        return Objects.hash(inputTokens, outputTokens, costUsd, partial);
    }

    @Override
    public String toString() {
        return (partial ? "at least " : "") + inputTokens + " in, " + outputTokens + " out"
                + (costUsd == null ? "" : String.format(Locale.ROOT, ", $%.4f", costUsd));
    }
}
