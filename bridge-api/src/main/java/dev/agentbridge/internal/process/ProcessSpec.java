package dev.agentbridge.internal.process;

import dev.agentbridge.spi.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A process to start. Immutable.
 *
 * @param taskId the task that it works for; empty for a tool that serves none
 * @param command an absolute path, and the arguments exactly as the program is to get them
 * @param environment the whole environment
 * @param isBox whether the process is a sandbox, whose end kills everything inside at once
 */
public record ProcessSpec(
        Purpose purpose,
        String taskId,
        List<String> command,
        Map<String, String> environment,
        Path directory,
        boolean isBox) {
    /** Why a process runs, which decides how it is supervised. */
    public enum Purpose {
        /** An agent that works on a task. */
        AGENT,
        /** The owner's setup or verify command. */
        OWNER_COMMAND,
        /** A brief question to an agent's program, such as a probe of its version. */
        QUERY,
        /** A program that the bridge itself relies on, such as git. */
        TOOL
    }

    public ProcessSpec {
        command = List.copyOf(command);
        environment = Map.copyOf(environment);
    }

    public ProcessSpec(
            Purpose purpose, String taskId, List<String> command, Map<String, String> environment, Path directory) {
        this(purpose, taskId, command, environment, directory, false);
    }

    /** The same process inside a box that was opened for it. */
    public ProcessSpec inside(Sandbox box) {
        return new ProcessSpec(purpose, taskId, box.command(), box.environment(), directory, true);
    }
}
