package dev.agentbridge.spi;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** An agent as one profile sets it up. It is valid during the call that receives it, on that call's thread. */
public interface AgentContext {

    /** The profile, as it is configured now. */
    Profile profile();

    /** The environment that the agent gets, before the launch adds to it. */
    Map<String, String> environment();

    /** The home directory, as the agent sees it. */
    Path home();

    /** The directory that the agent runs in. */
    Path directory();

    /**
     * What {@link AgentAdapter#probe} found.
     *
     * @throws BridgeException if the agent is missing or unsupported
     */
    Installation installation();

    /**
     * Runs the executable briefly, with no input, to ask it something.
     *
     * @param variables added to the environment
     * @throws BridgeException if it is missing, cannot start or takes more than a minute, or if the task is canceled meanwhile
     */
    Reply query(List<String> arguments, Map<String, String> variables);

    /**
     * What the executable answered. Immutable.
     *
     * @param exitCode its exit code
     * @param stdout the start of its standard output, unmasked
     * @param stderr the start of its standard error, unmasked
     */
    record Reply(int exitCode, String stdout, String stderr) {}
}
