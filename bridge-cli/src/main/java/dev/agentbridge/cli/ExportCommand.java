package dev.agentbridge.cli;

import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.util.function.Supplier;

/** Writes a task to a file. */
final class ExportCommand extends BridgeCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<Path> output =
            syntax.requiredOption("-o", "--output", "FILE", Path.class, "The file to write.");

    ExportCommand() {
        super("Write a finished task to one file, for another machine.", "agent-bridge export 4f2a --output task.zip");
    }

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().exportTo(id.get(), resolve(output.get()));
        warnOfLaterEdits(task.id());
        return print(
                () -> JsonObject.extending(task.toJson()).text("export", resolve(output.get())),
                () -> "Exported task " + Commands.shortId(task.id()) + ". In another clone, run: agent-bridge import "
                        + SafeText.wordToPaste(output.get().toString()));
    }
}
