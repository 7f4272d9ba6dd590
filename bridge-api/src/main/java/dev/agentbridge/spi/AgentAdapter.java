package dev.agentbridge.spi;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * Knows one kind of agent: how to launch it, read it, and apply a grant to it. Give an adapter to the bridge's builder,
 * or declare it as a service.
 *
 * <p>One instance serves every task, on many threads at once, so keep per-run state in the parser. An adapter never
 * starts its agent itself and never edits the owner's settings.
 */
public interface AgentAdapter {

    /** The facts about this kind of agent that never change. */
    AgentDescriptor describe();

    /**
     * The variables that this profile's agent inherits, written as in {@link AgentDescriptor#variables()}. Override it where
     * some are needed only with a certain setting, such as a cloud's credentials. The context's environment has the
     * descriptor's variables and the profile's. It is called often, so it must not start a program.
     */
    default List<String> variables(AgentContext agent) {
        return describe().variables();
    }

    /**
     * Describes one run. The grants in the context are the only ones to apply, and only through the launch's arguments
     * and environment, or by answering the agent's requests.
     *
     * @throws BridgeException if a grant cannot be expressed exactly; the task then fails as {@code setup}
     */
    Launch launch(RunContext run);

    /**
     * Finds out the executable's version and abilities. The answer is remembered until the executable changes. Accept a
     * version newer than those you know.
     *
     * @throws BridgeException with {@code AGENT_UNAVAILABLE} if this executable cannot be used
     */
    default Installation probe(AgentContext agent) {
        return Installation.of("", Set.of());
    }

    /**
     * The grants that could help with these refusals. Leave out what cannot be expressed exactly, and never widen. To
     * offer an exact grant that the run already had tells the owner that it did not help.
     */
    default List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return List.of();
    }

    /**
     * Completes a result from sources other than the agent's output, such as its session file. It is called once the
     * agent has stopped, however that came about.
     */
    default AgentResult review(RunContext run, AgentResult result) {
        return result;
    }

    /** Warnings about the agent's own settings, such as that they allow everything. */
    default List<String> audit(AgentContext agent) {
        return List.of();
    }

    /** The agent's settings folders, which no {@code dir} or {@code edit} grant may be, contain or lie in. */
    default List<Path> protectedDirectories(AgentContext agent) {
        return List.of();
    }

    /**
     * What the agent needs for a run in the bridge's sandbox. It is called before {@link #launch}, and the context's queries run
     * outside the sandbox and away from the repository. Read only the owner's settings here: the repository must not open anything.
     *
     * @throws BridgeException if the agent cannot run there with its sign-in, or with the owner's denies in force
     */
    default SandboxNeeds sandboxNeeds(RunContext run) {
        return SandboxNeeds.NONE;
    }

    /** Those of {@link RunContext#rules()} that this run's launch cannot make the agent ask about. The task warns of them. By default these are all. It must not ask for the prompt, which depends on it. */
    default List<Rule> rulesNotHonoured(RunContext run) {
        return run.rules();
    }

    /**
     * Whether this run's launch hands its {@link RunContext#schema()} to the agent. By default it does not, and the prompt holds the
     * schema. This is called while the prompt is made, so it must not ask for that.
     */
    default boolean passesSchema(RunContext run) {
        return false;
    }
}
