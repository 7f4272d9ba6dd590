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
public record AcpSessionSettings(Optional<String> model, Optional<String> mode, AcpGrants grants) {

    /** The run's model, the mode that asks, and no grants. */
    public static AcpSessionSettings of(RunContext run) {
        return new AcpSessionSettings(run.model(), Optional.empty(), AcpGrants.NONE);
    }

    public AcpSessionSettings withMode(Optional<String> mode) {
        return new AcpSessionSettings(model, mode, grants);
    }

    public AcpSessionSettings withGrants(AcpGrants grants) {
        return new AcpSessionSettings(model, mode, grants);
    }

    /** For an agent that is told its model in an argument. */
    public AcpSessionSettings withoutModel() {
        return new AcpSessionSettings(Optional.empty(), mode, grants);
    }
}
