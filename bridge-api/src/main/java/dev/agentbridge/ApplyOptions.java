package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.BridgeException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where and how a task's changes are applied. Immutable. */
public final class ApplyOptions {
    private static final ApplyOptions TO_CHECKOUT = new ApplyOptions(null, null);

    private final @Nullable String branch;
    private final @Nullable String verify;

    private ApplyOptions(@Nullable String branch, @Nullable String verify) {
        this.branch = branch;
        this.verify = verify;
    }

    /** As uncommitted changes in the checkout. The index and unrelated edits are left alone. */
    public static ApplyOptions toCheckout() {
        return TO_CHECKOUT;
    }

    /** As one commit on a new branch that starts at HEAD. The checkout is left alone. */
    public static ApplyOptions toBranch(String name) {
        return new ApplyOptions(requireNonNull(name), null);
    }

    /** These options with the owner's verify command, which is run now and takes the place of the task's for this apply. */
    public ApplyOptions verifying(String command) {
        if (command.isBlank()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST, "the verify command is empty; write it or leave it out");
        }
        return new ApplyOptions(branch, command);
    }

    /** The new branch to commit to; empty if the changes go to the checkout. */
    public Optional<String> branch() {
        return Optional.ofNullable(branch);
    }

    /** The verify command that takes the place of the task's. */
    public Optional<String> verify() {
        return Optional.ofNullable(verify);
    }
}
