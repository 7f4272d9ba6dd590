package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes a task from a file. */
@Command(
        description = "Take an exported task into this clone. The file is not trusted.",
        footer = {"  agent-bridge import task.zip --workspace ~/project"})
final class ImportCommand extends BridgeCommand {

    @Parameters(paramLabel = "FILE", description = "A file that \"export\" wrote.")
    Path file = Path.of("");

    @Option(
            names = "--workspace",
            paramLabel = "DIR",
            description = "Your clone of the task's repository. Default: here.")
    Path workspace = Path.of("");

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().importFrom(resolve(file), resolve(workspace));
        return print(task::toJson, () -> text().request(task.request()) + "\n\n" + text().details(task));
    }
}
