package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How to re-run a task that was refused something. Immutable. */
public final class Rerun {
    final List<Grant> grants;
    final boolean continuing;
    final @Nullable String verify;

    private Rerun(List<Grant> grants, boolean continuing, @Nullable String verify) {
        this.grants = List.copyOf(grants);
        this.continuing = continuing;
        this.verify = verify;
    }

    /** A fresh start with these grants, or with {@link Approval#defaultGrants()} if there are none. */
    public static Rerun with(Grant... grants) {
        return with(List.of(grants));
    }

    /** A fresh start with these grants, or with {@link Approval#defaultGrants()} if there are none. */
    public static Rerun with(List<Grant> grants) {
        return new Rerun(grants, false, null);
    }

    /** This re-run, but from the first run's changes and in its conversation. It still has only its own grants. */
    public Rerun continuing() {
        return new Rerun(grants, true, verify);
    }

    /** This re-run with the owner's verify command in place of the recorded one, which is how an imported one is agreed to. */
    public Rerun verifying(String command) {
        return new Rerun(grants, continuing, requireNonNull(command));
    }
}
