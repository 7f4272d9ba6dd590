package dev.agentbridge.internal.run;

import dev.agentbridge.internal.agent.Agents;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.task.Outcome;
import dev.agentbridge.internal.task.OutputSanitizer;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.internal.task.TaskRunContext;
import java.time.Clock;

/** Launches agents, each in an {@link AgentSession}. Thread-safe. */
public final class AgentSessions {

    private final ProcessLauncher launcher;
    private final StateDirectory state;
    private final TaskRecords records;
    private final Agents agents;
    private final Clock clock;
    private final HeldRequestListener listener;

    public AgentSessions(
            ProcessLauncher launcher,
            StateDirectory state,
            TaskRecords records,
            Agents agents,
            Clock clock,
            HeldRequestListener listener) {
        this.launcher = launcher;
        this.state = state;
        this.records = records;
        this.agents = agents;
        this.clock = clock;
        this.listener = listener;
    }

    Outcome run(RunningTask task, TaskRunContext run, Config config) {
        HeldCalls heldCalls = new HeldCalls(task, records, clock, OutputSanitizer.of(config), listener);
        long tokensLeft = config.budget().tokensPerTask()
                - task.record().work().totalUsage().totalTokens();
        AgentProcess process = new AgentProcess(launcher, state, config, task, heldCalls, tokensLeft);
        return new AgentSession(task, run, config, process, heldCalls, agents, tokensLeft).execute();
    }
}
