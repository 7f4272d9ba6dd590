package dev.agentbridge.cli;

import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Writes a task to a file. */
@Command(
        description = "Write a finished task to one file, for another machine.",
        footer = {"  agent-bridge export 4f2a --output task.zip"})
final class ExportCommand extends BridgeCommand {

    @Parameters(paramLabel = "ID", description = ID)
    String id = "";

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "The file to write.")
    Path output = Path.of("");

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().exportTo(id, resolve(output));
        return print(
                () -> JsonText.extending(task.toJson()).text("export", resolve(output)),
                () -> "Exported task " + Commands.shortId(task.id()) + ". In another clone, run: agent-bridge import "
                        + SafeText.shellWord(output.toString()));
    }
}
