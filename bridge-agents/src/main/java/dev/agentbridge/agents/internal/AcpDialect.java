package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.RunContext;
import java.util.Optional;

/** What the protocol has no word for, and one agent says in its own way. */
public interface AcpDialect {

    /** An agent about which nothing more is known, until it gives its name. */
    AcpDialect PLAIN = new AcpDialect() {
        @Override
        public AcpDialect forAgent(String name) {
            return KnownAcpDialect.named(name).orElse(this);
        }
    };

    /** Who speaks in a chunk that the protocol presents as the model's. */
    enum ChunkKind {
        MODEL,
        /** The program, with something that the owner should know. */
        NOTICE,
        /** The program, with something that the bridge knows already. */
        REDUNDANT,
        /** The program, with the error that ends the turn. If the model goes on, the words were the model's after all. */
        ERROR
    }

    /** The dialect to go on in, once the agent has given its name. */
    default AcpDialect forAgent(String name) {
        return this;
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

    /** The HTTP status that an error amounts to, given the one that it names, or 0. */
    default int statusOf(String message, int named) {
        return named;
    }

    /** Whether the title of a call that executes is the command itself, and not somebody's description of it. */
    default boolean titleIsCommand() {
        return false;
    }

    /** Whether the agent denies sub-agents by itself, in the words that it has for the owner's rules. */
    default boolean deniesSubAgents() {
        return false;
    }

    /** The {@code _meta} to open a session with. */
    default Optional<JsonNode> sessionOptions(RunContext run) {
        return Optional.empty();
    }

    /** Whether the reported tokens leave some out, given whether the turn called tools, and whether one was a sub-agent. */
    default boolean usageIsPartial(boolean calledTools, boolean calledSubAgent) {
        return false;
    }

    /** Whether a cost of zero stands for a model without a price, and not for a free one. */
    default boolean zeroCostMeansNoPrice() {
        return false;
    }

    /** Whether reasoning tokens are missing from both the output count and the total. */
    default boolean countsThoughtsApart() {
        return false;
    }

    /** Whether a turn that really finished always reports tokens, for an agent that also ends a failed turn as usual. */
    default boolean finishedTurnHasUsage() {
        return false;
    }
}
