package dev.agentbridge;

import dev.agentbridge.internal.approval.RerunChoice;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** How to re-run a task that was refused something. Immutable. */
public final class Rerun {
    private final RerunChoice choice;

    private Rerun(RerunChoice choice) {
        this.choice = choice;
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
        return fresh(grants);
    }

    /** A fresh start with the task's {@link Approval#defaultGrants()}. Approving fails if it has none. */
    public static Rerun withDefaults() {
        return fresh(List.of());
    }

    /** This re-run, but from the first run's changes and in its conversation. It still has only its own grants. */
    public Rerun continuing() {
        return new Rerun(new RerunChoice(grants(), true, isRemembering(), verify(), waitForApproval()));
    }

    /** This re-run with the owner's verify command in place of the recorded one, which is how an imported one is agreed to. */
    public Rerun verifying(String command) {
        return new Rerun(
                new RerunChoice(grants(), isContinuing(), isRemembering(), Optional.of(command), waitForApproval()));
    }

    /** This re-run, with its grants also kept as rules for the task's repository. Approving fails if one is wide, or if no rule can say exactly the same. */
    public Rerun remembering() {
        return new Rerun(new RerunChoice(grants(), isContinuing(), true, verify(), waitForApproval()));
    }

    /** This re-run, with each further request held this long for an answer. */
    public Rerun waitingForApproval(Duration wait) {
        return new Rerun(new RerunChoice(grants(), isContinuing(), isRemembering(), verify(), Optional.of(wait)));
    }

    /** The grants that were named; none if the task's default grants are meant. */
    public List<Grant> grants() {
        return choice.grants();
    }

    /** Whether it starts from the first run's changes and conversation. */
    public boolean isContinuing() {
        return choice.continuing();
    }

    /** The verify command that takes the place of the recorded one. */
    public Optional<String> verify() {
        return choice.verify();
    }

    /** Whether its grants are kept as rules. */
    public boolean isRemembering() {
        return choice.remembering();
    }

    /** The time to hold each request that takes the place of the recorded one. */
    public Optional<Duration> waitForApproval() {
        return choice.waitForApproval();
    }

    RerunChoice choice() {
        return choice;
    }

    private static Rerun fresh(List<Grant> grants) {
        return new Rerun(new RerunChoice(List.copyOf(grants), false, false, Optional.empty(), Optional.empty()));
    }
}
