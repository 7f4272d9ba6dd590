package dev.agentbridge.model;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A grant that the owner may give, with what giving it exposes. Immutable. */
public final class GrantOption {
    private final Grant grant;
    private final String exposes;
    private final boolean wide;
    private final boolean suggested;

    private GrantOption(Grant grant, String exposes, boolean wide, boolean suggested) {
        this.grant = requireNonNull(grant);
        this.exposes = requireNonNull(exposes);
        this.wide = wide;
        this.suggested = suggested && !wide;
    }

    /** An option that is neither wide nor suggested. A {@code dir} grant with no value leaves the choice to the owner. */
    public static GrantOption of(Grant grant, String exposes) {
        return new GrantOption(grant, exposes, false, false);
    }

    /** This option, marked as wide or not. Marking it as wide withdraws its suggestion. */
    public GrantOption withWide(boolean wide) {
        return new GrantOption(grant, exposes, wide, suggested);
    }

    /** This option, marked as suggested or not. A wide option stays unsuggested. */
    public GrantOption withSuggested(boolean suggested) {
        return new GrantOption(grant, exposes, wide, suggested);
    }

    /** The grant to give. */
    public Grant grant() {
        return grant;
    }

    /** One line on what the grant opens. */
    public String exposes() {
        return exposes;
    }

    /** Whether it opens far more than what was refused, such as any command. Never preselect such an option. */
    public boolean isWide() {
        return wide;
    }

    /** Whether it belongs to the narrowest set of grants that cures the refusals, and is not wide. */
    public boolean isSuggested() {
        return suggested;
    }

    /** Whether the owner has to name a directory, with {@link Grant#directory}. */
    public boolean needsDirectory() {
        return grant.kind().equals(Grant.DIR) && grant.value().isEmpty();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GrantOption that
                && grant.equals(that.grant)
                && exposes.equals(that.exposes)
                && wide == that.wide
                && suggested == that.suggested;
    }

    @Override
    public int hashCode() {
        return Objects.hash(grant, exposes, wide, suggested);
    }

    @Override
    public String toString() {
        return grant + (wide ? " (wide)" : "");
    }
}
