package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Change;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Drops a task's changes. */
final class DiscardCommand extends BridgeCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<Boolean> yes = yesFlag();

    DiscardCommand() {
        super("Destroy a task's worktree and changes.", "agent-bridge discard 4f2a --yes");
    }

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().get(id.get());
        if (task.status().isFinished() && task.hasUnappliedWork()) {
            Stream<String> lost = task.changes().isEmpty()
                    ? task.warnings().stream()
                    : task.changes().stream().map(Change::path);
            confirm(
                    yes.get(),
                    lost.map(line -> "  " + SafeText.line(line))
                            .collect(joining("\n", SafeText.line(task.title()) + "\n", "")),
                    "Destroy these unapplied changes?");
        }
        Task discarded = bridge().changes().discard(task.id());
        return print(discarded::toJson, () -> "Discarded task " + Commands.shortId(task.id()) + ".");
    }
}
