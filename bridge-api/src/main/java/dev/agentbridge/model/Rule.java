package dev.agentbridge.model;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A standing answer of the owner's, in the words of a {@link Grant}: {@code command}, {@code edit}, {@code read}, {@code tool} or
 * {@code host}. A deny wins over any allow. Whether the pattern is valid is decided when the rule is given to the bridge. Immutable.
 */
public final class Rule {
    private final boolean isDeny;
    private final Grant pattern;
    private final String reason;

    private Rule(boolean isDeny, Grant pattern, String reason) {
        this.isDeny = isDeny;
        this.pattern = pattern;
        this.reason = reason;
    }

    /** Allows what matches a pattern such as {@code command:git status *}. */
    public static Rule allow(String pattern) {
        return new Rule(false, Grant.parse(pattern), "");
    }

    /** Denies what matches a pattern such as {@code command:git push *}. */
    public static Rule deny(String pattern) {
        return new Rule(true, Grant.parse(pattern), "");
    }

    /** This rule with a reason. That of a deny is told to the agent. */
    public Rule withReason(String reason) {
        return new Rule(isDeny, pattern, reason.strip());
    }

    /** Whether it denies. Otherwise it allows. */
    public boolean isDeny() {
        return isDeny;
    }

    /** What it matches. */
    public Grant pattern() {
        return pattern;
    }

    /** Why the owner made it. */
    public Optional<String> reason() {
        return Optional.of(reason).filter(text -> !text.isEmpty());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Rule that
                && isDeny == that.isDeny
                && pattern.equals(that.pattern)
                && reason.equals(that.reason);
    }

    @Override
    public int hashCode() {
        return Objects.hash(isDeny, pattern, reason);
    }

    @Override
    public String toString() {
        return (isDeny ? "deny " : "allow ") + pattern;
    }
}
