package dev.agentbridge.internal.process;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.spi.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A process to start. Immutable.
 *
 * @param taskId the task that it works for; empty for a tool that serves none
 * @param command an absolute path, and the arguments exactly as the program is to get them
 * @param environment the whole environment
 * @param boxed the command that runs inside, if the process is a sandbox; otherwise empty
 */
public record ProcessSpec(
        Purpose purpose,
        String taskId,
        List<String> command,
        Map<String, String> environment,
        Path directory,
        List<String> boxed) {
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
        boxed = List.copyOf(boxed);
        environment = Map.copyOf(environment);
    }

    public ProcessSpec(
            Purpose purpose, String taskId, List<String> command, Map<String, String> environment, Path directory) {
        this(purpose, taskId, command, environment, directory, List.of());
    }

    /** The same process inside a box that was opened for it. */
    public ProcessSpec inside(Sandbox box) {
        return new ProcessSpec(purpose, taskId, box.command(), box.environment(), directory, command);
    }

    /** Whether the process is a sandbox, whose end kills everything inside at once. */
    public boolean isBox() {
        return !boxed.isEmpty();
    }

    /** Names the program, its subcommand and its options. Their values and the environment may hold secrets, and are left out. */
    @Override
    public String toString() {
        List<String> words = isBox() ? boxed : command;
        // git's subcommand follows its options.
        Stream<String> subcommand = words.stream()
                .skip(1)
                .limit(purpose == Purpose.TOOL ? words.size() : 1)
                .filter(word -> word.matches("[a-z][a-z-]{0,19}"))
                .limit(1);
        Stream<String> options = words.stream()
                .map(word -> word.split("=", 2)[0])
                .filter(word -> word.matches("-[A-Za-z]|--[a-z][a-z-]{0,39}"))
                .distinct();
        return Json.name(purpose) + (taskId.isEmpty() ? "" : " of task " + taskId) + (isBox() ? ", boxed," : "")
                + " in " + directory + ": " + words.get(0)
                + Stream.concat(subcommand, options).map(word -> " " + word).collect(joining());
    }
}
