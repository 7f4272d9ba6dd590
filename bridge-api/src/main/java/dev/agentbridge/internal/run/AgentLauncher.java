package dev.agentbridge.internal.run;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.agent.Agents;
import dev.agentbridge.internal.agent.Logins;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.record.Outcome;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.sandbox.Sandboxes;
import dev.agentbridge.internal.store.StateDirectory;
import java.nio.file.Path;
import java.util.Optional;

/** Launches agents, each in an {@link AgentSession}. Thread-safe. */
public record AgentLauncher(Sandboxes sandboxes, StateDirectory state, Agents agents) {

    Outcome run(RunningTask task, Agent agent, Path directory, Config configured) {
        Sandboxes.AgentRun run = prepare(task, agent, directory);
        Config config = configured.withMasker(Logins.addTo(configured.masker(), agent));
        long tokensLeft = config.budget().tokensPerTask()
                - task.record().work().totalUsage().totalTokens();

        AgentProcess process = new AgentProcess(run.starter(), state, config, task, run.context(), tokensLeft);
        return new AgentSession(task, run.context(), config, process, agents, tokensLeft).execute();
    }

    /** A conversation and a grant each belong to one side of the sandbox, so only a fresh start can choose its side. */
    private Sandboxes.AgentRun prepare(RunningTask task, Agent agent, Path directory) {
        TaskRecord record = task.record();
        boolean isSettled = record.defaultSandbox().isEmpty()
                || !record.hasSandboxedCommands()
                || (record.rerun().retryOf().isPresent() && !record.rerun().answersImport())
                || record.resumedConversation().isPresent()
                || record.work().repair().isPresent();
        if (isSettled) {
            return sandboxes.forAgent(task.asCaller(), agent, directory);
        }
        Sandboxes.Placement placed = sandboxes.place(agent, record, task::warn);
        if (!record.defaultSandbox().equals(Optional.of(placed.sandbox()))) {
            placed.sandbox().warning().ifPresent(task::warn);
            task.save(stored -> stored.useDefault(placed.sandbox()));
        }
        return sandboxes.forAgent(task.asCaller(), agent, directory, placed.needs());
    }
}
