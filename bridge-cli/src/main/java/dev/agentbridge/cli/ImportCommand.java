package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.util.function.Supplier;

/** Takes a task from a file. */
final class ImportCommand extends BridgeCommand {

    private final Supplier<Path> file = syntax.parameter("FILE", Path.class, "A file that \"export\" wrote.");
    private final Supplier<Path> workspace = workspaceOption("Your clone of the task's repository.");

    ImportCommand() {
        super(
                "Take an exported task into this clone. The file is not trusted.",
                "agent-bridge import task.zip --workspace ~/project");
    }

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().importFrom(resolve(file.get()), workspace.get());
        return print(task::toJson, () -> text().request(task.request()) + "\n\n" + text().details(task));
    }
}
