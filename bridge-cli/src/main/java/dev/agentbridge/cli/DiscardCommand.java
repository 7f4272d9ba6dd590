package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Drops a task's changes. */
@Command(
        description = "Destroy a task's worktree and changes.",
        footer = {"  agent-bridge discard 4f2a --yes"})
final class DiscardCommand extends BridgeCommand {

    @Parameters(paramLabel = "ID", description = ID)
    String id = "";

    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask.")
    boolean yes;

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().get(id);
        if (task.hasUnappliedChanges()) {
            confirm(
                    yes,
                    task.changes().stream()
                            .map(change -> "  " + SafeText.line(change.path()))
                            .collect(joining("\n", SafeText.line(task.title()) + "\n", "")),
                    "Destroy these unapplied changes?");
        }
        Task discarded = bridge().changes().discard(task.id());
        return print(discarded::toJson, () -> "Discarded task " + Commands.shortId(task.id()) + ".");
    }
}
