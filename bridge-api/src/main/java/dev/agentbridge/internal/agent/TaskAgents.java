package dev.agentbridge.internal.agent;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import java.time.Duration;

/** Finds the agent behind a task's profile, whose configuration may have changed since the task was submitted. Thread-safe. */
public record TaskAgents(Agents agents, ConfigSource config) {
    private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(10);

    /**
     * The agent to ask about a task's refusals: as it is configured now or, if that profile is gone, as it was submitted. A task that was
     * stopped still needs these answers for its options, so the agent is given some time even when the caller has been told to stop.
     */
    public Agent forQueries(TaskRecord task, Patience caller) {
        Patience.Wait wait = caller.waitFor("an answer from " + task.work().agent());
        Profile submitted = task.submittedProfile();
        Profile configured = config.latestValid().profiles().get(submitted.name());
        return agents.of(configured != null && configured.type().equals(submitted.type()) ? configured : submitted)
                .givingUpWhen(() -> {
                    wait.remind();
                    return wait.elapsed().compareTo(TIME_TO_ANSWER) > 0 && caller.isStopped();
                });
    }

    /** The agent to launch. A grant for one kind of agent must never reach another kind that has taken over the profile's name. */
    public Agent forLaunch(Profile submitted, Config now) {
        Profile configured = now.profiles().get(submitted.name());
        if (configured == null) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE,
                    "the profile \"" + submitted.name()
                            + "\" is not in this configuration; use the one that the task was submitted with");
        }
        if (!configured.type().equals(submitted.type())) {
            throw new BridgeException(
                    BridgeException.Code.GRANT_REFUSED,
                    "the profile \"" + submitted.name() + "\" was of type " + submitted.type() + " and is now "
                            + configured.type() + "; restore it, or delegate the task afresh");
        }
        return agents.of(configured);
    }
}
