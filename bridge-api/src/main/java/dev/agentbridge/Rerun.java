package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How to re-run a task that was refused something. Immutable. */
public final class Rerun {
    private final List<Grant> grants;
    private boolean isContinuing;
    private boolean isRemembering;
    private @Nullable String verify;
    private @Nullable Duration waitForApproval;

    private Rerun(List<Grant> grants) {
        this.grants = List.copyOf(grants);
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
        return new Rerun(grants);
    }

    /** A fresh start with the task's {@link Approval#defaultGrants()}. Approving fails if it has none. */
    public static Rerun withDefaults() {
        return new Rerun(List.of());
    }

    /** This re-run, but from the first run's changes and in its conversation. It still has only its own grants. */
    public Rerun continuing() {
        return changed(copy -> copy.isContinuing = true);
    }

    /** This re-run with the owner's verify command in place of the recorded one, which is how an imported one is agreed to. */
    public Rerun verifying(String command) {
        return changed(copy -> copy.verify = requireNonNull(command));
    }

    /** This re-run, with its grants also kept as rules for the task's repository. Approving fails if one is wide, or if no rule can say exactly the same. */
    public Rerun remembering() {
        return changed(copy -> copy.isRemembering = true);
    }

    /** This re-run, with each further request held this long for an answer. */
    public Rerun waitingForApproval(Duration wait) {
        return changed(copy -> copy.waitForApproval = requireNonNull(wait));
    }

    /** The grants that were named; none if the task's default grants are meant. */
    public List<Grant> grants() {
        return grants;
    }

    /** Whether it starts from the first run's changes and conversation. */
    public boolean isContinuing() {
        return isContinuing;
    }

    /** The verify command that takes the place of the recorded one. */
    public Optional<String> verify() {
        return Optional.ofNullable(verify);
    }

    /** Whether its grants are kept as rules. */
    public boolean isRemembering() {
        return isRemembering;
    }

    /** The time to hold each request that takes the place of the recorded one. */
    public Optional<Duration> waitForApproval() {
        return Optional.ofNullable(waitForApproval);
    }

    private Rerun changed(Consumer<Rerun> change) {
        Rerun copy = new Rerun(grants);
        copy.isContinuing = isContinuing;
        copy.isRemembering = isRemembering;
        copy.verify = verify;
        copy.waitForApproval = waitForApproval;
        change.accept(copy);
        return copy;
    }
}
