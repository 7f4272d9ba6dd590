package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Failure;
import java.util.Optional;

/** What the protocol has no word for, and one agent says in its own way. */
public interface AcpDialect {

    /** An agent about which nothing more is known. */
    AcpDialect PLAIN = new AcpDialect() {};

    /** Whether a tool call's error says that one of the owner's rules denied it. */
    default boolean meansDeniedByRule(String error) {
        return false;
    }

    /** The failure that a line of stderr reveals, for an agent that would otherwise wait in silence. */
    default Optional<Failure> failureIn(String stderrLine) {
        return Optional.empty();
    }
}
