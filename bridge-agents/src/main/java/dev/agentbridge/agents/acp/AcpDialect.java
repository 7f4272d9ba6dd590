package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.RunContext;
import java.util.Optional;

/** How one agent expresses what the Agent Client Protocol does not standardise, such as denials, errors and usage. */
public interface AcpDialect {

    /** An agent about which nothing more is known, until it gives its name. */
    AcpDialect PLAIN = new AcpDialect() {};

    /**
     * What a message chunk really is. Some agents send their own notices and errors as if the model had written them.
     */
    enum ChunkKind {
        MODEL,
        /** A notice from the agent's program that the owner should see. */
        NOTICE,
        /** A notice from the agent's program about something that the bridge knows already. */
        REDUNDANT,
        /**
         * An error from the agent's program that ends the turn. If more model text follows, it is treated as the
         * model's text after all.
         */
        ERROR
    }

    default boolean has(Quirk quirk) {
        return false;
    }

    /** Why a profile of the plain type {@code acp} must not open a session of this agent, and the cure. */
    default Optional<String> objectionToPlainRun(RunContext run) {
        return Optional.empty();
    }

    /** Whether a tool call's error says that one of the owner's rules denied it. */
    default boolean meansDeniedByRule(String error) {
        return false;
    }

    /** The failure that a line of stderr reveals, for an agent that would otherwise wait in silence. */
    default Optional<Failure> failureIn(String stderrLine) {
        return Optional.empty();
    }

    default ChunkKind kindOf(String chunk) {
        return ChunkKind.MODEL;
    }

    /** The HTTP status to classify an error by, given the status found in it. In both, 0 means none. */
    default int statusOf(String message, int named) {
        return named;
    }

    /** The {@code _meta} to open a session with. */
    default Optional<JsonNode> sessionOptions(RunContext run) {
        return Optional.empty();
    }

    /** Whether the reported tokens leave some out, given whether the turn called tools, and whether one was a sub-agent. */
    default boolean usageIsPartial(boolean calledTools, boolean calledSubAgent) {
        return false;
    }
}
