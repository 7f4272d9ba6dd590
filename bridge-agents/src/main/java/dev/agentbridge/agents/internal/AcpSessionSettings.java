package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Grant;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What the client sets in a session, and what it allows there without asking the owner.
 *
 * @param model the model to choose over the protocol
 * @param effort the reasoning effort to choose over the protocol
 * @param mode the mode to choose; without one, the session is put into the mode that asks
 * @param grants tells, from a request's needs, whether to allow it unless a rule may deny it
 */
public record AcpSessionSettings(
        Optional<String> model, Optional<String> effort, Optional<String> mode, Predicate<List<Grant>> grants) {
    /** The run's model and effort, the mode that asks, and no grants. */
    public static AcpSessionSettings of(RunContext run) {
        return new AcpSessionSettings(run.model(), run.effort(), Optional.empty(), needs -> false);
    }

    public AcpSessionSettings withMode(Optional<String> mode) {
        return new AcpSessionSettings(model, effort, mode, grants);
    }

    public AcpSessionSettings withGrants(Predicate<List<Grant>> grants) {
        return new AcpSessionSettings(model, effort, mode, grants);
    }

    /** For an agent that is told its model in an argument. */
    public AcpSessionSettings withoutModel() {
        return new AcpSessionSettings(Optional.empty(), effort, mode, grants);
    }

    /** For an agent that is told its effort in an argument. */
    public AcpSessionSettings withoutEffort() {
        return new AcpSessionSettings(model, Optional.empty(), mode, grants);
    }
}
