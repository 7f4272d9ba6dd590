package dev.agentbridge.agents.acp;

import dev.agentbridge.model.Grant;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What the client asks for in a session, and what it allows there without asking the owner. It starts with the run's
 * conversation, model and effort, the mode that asks, and no grants. Not thread-safe.
 */
public final class SessionSetup {
    final RunContext run;
    final AcpDialect dialect;
    final String prompt;
    Optional<String> earlierSession;
    Optional<String> model;
    Optional<String> effort;
    Optional<String> mode = Optional.empty();
    Predicate<List<Grant>> grants = needs -> false;

    public SessionSetup(RunContext run, AcpDialect dialect, String prompt) {
        this.run = run;
        this.dialect = dialect;
        this.prompt = prompt;
        this.earlierSession = run.conversationId();
        this.model = run.model();
        this.effort = run.effort();
    }

    public SessionSetup resuming(Optional<String> session) {
        earlierSession = session;
        return this;
    }

    SessionSetup inMode(Optional<String> mode) {
        this.mode = mode;
        return this;
    }

    /** Allows each request whose needs pass the test, unless a rule may deny it. */
    public SessionSetup allowing(Predicate<List<Grant>> grants) {
        this.grants = grants;
        return this;
    }

    /** For an agent that is told both in its arguments. */
    public SessionSetup withoutModelAndEffort() {
        model = Optional.empty();
        effort = Optional.empty();
        return this;
    }

    /** Starts the dialogue, in the earlier session if there is one and the agent can resume it. */
    public OutputParser open(AgentChannel channel) {
        return AcpClient.start(channel, this);
    }
}
