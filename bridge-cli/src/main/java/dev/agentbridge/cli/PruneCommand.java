package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Removes old tasks. */
@Command(
        description = "Remove old tasks that have no pending approval and no unapplied work.",
        footer = {"  agent-bridge prune --older-than 7d"})
final class PruneCommand extends BridgeCommand {

    @Option(
            names = "--older-than",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "How long ago a task must have ended. Default: 30d.")
    Duration olderThan = Duration.ofDays(30);

    @Override
    ExitCode execute() {
        List<Task> removed = bridge().tasks().prune(olderThan);
        return print(
                () -> new JsonText()
                        .texts("removed", removed.stream().map(Task::id).toList()),
                () -> "Removed " + removed.size() + (removed.size() == 1 ? " task." : " tasks."));
    }
}
