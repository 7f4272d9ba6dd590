package dev.agentbridge.internal.core;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.agent.Agents;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.store.DecisionRecord;
import dev.agentbridge.internal.store.Lease;
import dev.agentbridge.internal.store.Records;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.internal.store.UsageLog;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.IsolationProvider;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one bridge share.
 *
 * @param isolation null when tasks can only run in place
 * @param problems takes what goes wrong with no caller to throw it to
 * @param patience the rules for the waits of a call, which closing the bridge ends
 * @param workingDirectory where to look for a repository that has moved
 * @param supervising the ids of the tasks that this bridge has queued, is running, is recovering or holds the lock of
 * @param closing set once the bridge begins to close, which stops every command under way
 */
public record Host(
        StateDirectory state,
        Map<String, String> environment,
        Clock clock,
        Executor executor,
        ConfigSource config,
        Records records,
        UsageLog usage,
        Signals signals,
        Lease lease,
        ProcessLauncher supervisor,
        Agents agents,
        @Nullable IsolationProvider isolation,
        Consumer<BridgeException> problems,
        Patience patience,
        Path workingDirectory,
        Set<String> supervising,
        AtomicBoolean closing) {

    private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(10);

    public DecisionRecord decision(String action, @Nullable String taskId) {
        return DecisionRecord.of(clock, action, taskId);
    }

    /** Reports a failure that stops no call. */
    void report(String subject, Throwable failure) {
        BridgeException problem = failure instanceof BridgeException known
                ? known
                : new BridgeException(BridgeException.Code.DAMAGED_RECORD, subject + " failed: " + failure, failure);
        EventPump.guarded(() -> problems.accept(problem));
    }

    /**
     * The task's agent as it is configured now or, if that profile is gone, as it was submitted. A task that was
     * stopped still needs the agent's answers to work out its options, so its queries are given some time.
     */
    Agent agentOf(TaskRecord task, Patience caller) {
        Patience.Wait wait = caller.waitFor("an answer from " + task.agent);
        Profile submitted = task.submittedProfile();
        Profile configured = config.latestValid().profiles().get(submitted.name());
        return agents.of(configured != null && configured.type().equals(submitted.type()) ? configured : submitted)
                .givingUpWhen(() -> {
                    wait.remind();
                    return wait.elapsed().compareTo(TIME_TO_ANSWER) > 0 && caller.isStopped();
                });
    }

    /** The agent to launch. A grant for one kind of agent must never reach another that has taken over the name. */
    Agent configuredAgent(Profile submitted, Config now) {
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
