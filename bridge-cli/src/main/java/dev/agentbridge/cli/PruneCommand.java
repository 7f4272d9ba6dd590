package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Removes old tasks. */
final class PruneCommand extends BridgeCommand {

    private final Supplier<Optional<Duration>> olderThan =
            syntax.option("--older-than", "TIME", Duration.class, "How long ago a task must have ended. Default: 30d.");

    PruneCommand() {
        super(
                "Remove old tasks that have no pending approval and no unapplied work.",
                "agent-bridge prune --older-than 7d");
    }

    @Override
    ExitCode execute() {
        List<Task> removed = bridge().tasks().prune(olderThan.get().orElse(Duration.ofDays(30)));

        return print(
                () -> new JsonObject()
                        .texts("removed", removed.stream().map(Task::id).toList()),
                () -> "Removed " + removed.size() + (removed.size() == 1 ? " task." : " tasks."));
    }
}
