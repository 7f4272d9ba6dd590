package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How to re-run a task that was refused something. Immutable. */
public final class Rerun {
    private final List<Grant> grants;
    private final boolean continuing;
    private final @Nullable String verify;

    private Rerun(List<Grant> grants, boolean continuing, @Nullable String verify) {
        this.grants = List.copyOf(grants);
        this.continuing = continuing;
        this.verify = verify;
    }

    /** A fresh start with these grants, of which there must be at least one. */
    public static Rerun with(Grant... grants) {
        return with(List.of(grants));
    }

    /** A fresh start with these grants, of which there must be at least one. */
    public static Rerun with(List<Grant> grants) {
        if (grants.isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST, "no grant was named; name one, or dismiss the task");
        }
        return new Rerun(grants, false, null);
    }

    /** A fresh start with the task's {@link Approval#defaultGrants()}. Approving fails if it has none. */
    public static Rerun withDefaults() {
        return new Rerun(List.of(), false, null);
    }

    /** This re-run, but from the first run's changes and in its conversation. It still has only its own grants. */
    public Rerun continuing() {
        return new Rerun(grants, true, verify);
    }

    /** This re-run with the owner's verify command in place of the recorded one, which is how an imported one is agreed to. */
    public Rerun verifying(String command) {
        return new Rerun(grants, continuing, requireNonNull(command));
    }

    /** The grants that were named; none if the task's default grants are meant. */
    public List<Grant> grants() {
        return grants;
    }

    /** Whether it starts from the first run's changes and conversation. */
    public boolean isContinuing() {
        return continuing;
    }

    /** The verify command that takes the place of the recorded one. */
    public Optional<String> verify() {
        return Optional.ofNullable(verify);
    }
}
