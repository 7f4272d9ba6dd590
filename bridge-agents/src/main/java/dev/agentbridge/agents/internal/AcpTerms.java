package dev.agentbridge.agents.internal;

import dev.agentbridge.spi.RunContext;
import java.util.Optional;

/**
 * What the client sets in a session, and what it allows there without asking the owner.
 *
 * @param model the model to choose over the protocol
 * @param mode the mode to choose; without one, the session is put into the mode that asks
 * @param grants the requests to allow
 */
public record AcpTerms(Optional<String> model, Optional<String> mode, AcpGrants grants) {

    /** The run's model, the mode that asks, and no grants. */
    public static AcpTerms of(RunContext run) {
        return new AcpTerms(run.model(), Optional.empty(), AcpGrants.NONE);
    }

    public AcpTerms withMode(Optional<String> mode) {
        return new AcpTerms(model, mode, grants);
    }

    public AcpTerms withGrants(AcpGrants grants) {
        return new AcpTerms(model, mode, grants);
    }

    /** For an agent that is told its model in an argument. */
    public AcpTerms withoutModel() {
        return new AcpTerms(Optional.empty(), mode, grants);
    }
}
