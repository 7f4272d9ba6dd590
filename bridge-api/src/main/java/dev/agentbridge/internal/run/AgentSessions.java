package dev.agentbridge.internal.run;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.agent.Agents;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.sandbox.Sandboxes;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.task.Outcome;
import java.nio.file.Path;

/** Launches agents, each in an {@link AgentSession}. Thread-safe. */
public final class AgentSessions {
    private final Sandboxes sandboxes;
    private final StateDirectory state;
    private final Agents agents;

    public AgentSessions(Sandboxes sandboxes, StateDirectory state, Agents agents) {
        this.sandboxes = sandboxes;
        this.state = state;
        this.agents = agents;
    }

    Outcome run(RunningTask task, Agent agent, Path directory, Config config) {
        Sandboxes.AgentRun run = sandboxes.forAgent(task.asCaller(), agent, directory);
        long tokensLeft = config.budget().tokensPerTask()
                - task.record().work().totalUsage().totalTokens();

        AgentProcess process = new AgentProcess(run.starter(), state, config, task, run.context(), tokensLeft);
        return new AgentSession(task, run.context(), config, process, agents, tokensLeft).execute();
    }
}
