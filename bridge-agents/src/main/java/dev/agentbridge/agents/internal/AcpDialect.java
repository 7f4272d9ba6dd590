package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.RunContext;
import java.util.Optional;

/** How one agent expresses what the Agent Client Protocol does not standardise, such as denials, errors and usage. */
public interface AcpDialect {

    /** An agent about which nothing more is known, until it gives its name. */
    AcpDialect PLAIN = new AcpDialect() {
        @Override
        public AcpDialect forAgent(String name) {
            return KnownAcpDialect.named(name).orElse(this);
        }
    };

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

    /** The dialect to use from now on, once the agent has reported its name. */
    default AcpDialect forAgent(String name) {
        return this;
    }

    /** Whether the agent may attach a file that a prompt names as {@code @path}. Only one that is known not to is spared the escaping. */
    default boolean mayAttachMentions() {
        return true;
    }

    /** Whether the launch has made the agent ask for permission, whichever mode its session is in. */
    default boolean asksInEveryMode() {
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

    /** Whether the title of a call that executes is the command itself, and not somebody's description of it. */
    default boolean titleIsCommand() {
        return false;
    }

    /**
     * Whether the agent itself refuses to start sub-agents, with the same message as for a denial by the owner's rules.
     */
    default boolean deniesSubAgents() {
        return false;
    }

    /** Whether the agent makes this request although the client does not offer it, and does well without. */
    default boolean asksNeedlessly(String method) {
        return false;
    }

    /** Whether a request to read names no file, which then comes in an update just before or after it. */
    default boolean namesFilesLate() {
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

    /** Whether the tokens of a turn include those of the turns before it. */
    default boolean sumsTurns() {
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

    /**
     * Whether every successful turn reports tokens. Some agents end a failed turn like a successful one, and only the
     * missing tokens reveal the failure.
     */
    default boolean finishedTurnHasUsage() {
        return false;
    }
}
