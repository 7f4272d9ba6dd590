package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** Takes a task from a file or a pull request. */
final class ImportCommand extends BridgeCommand {

    private final Supplier<Optional<String>> file = syntax.optionalParameter("FILE", "A file that \"export\" wrote.");
    private final Supplier<Optional<Integer>> pullRequest =
            syntax.option("--pr", "NUMBER", Integer.class, "In place of a file, take this pull request's newest task.");
    private final Supplier<Path> workspace = workspaceOption("Your clone of the task's repository.");

    ImportCommand() {
        super(
                "Take an exported task into this clone. It is not trusted.",
                "agent-bridge import task.zip --workspace ~/project");
    }

    @Override
    ExitCode execute() {
        if (file.get().isPresent() == pullRequest.get().isPresent()) {
            throw Stop.usage("give either a file or --pr");
        }
        Task task = pullRequest
                .get()
                .map(number -> bridge().pullRequests().importFrom(number, workspace.get()))
                .orElseGet(() ->
                        bridge().tasks().importFrom(resolve(Path.of(file.get().orElseThrow())), workspace.get()));
        return print(task::toJson, () -> text().request(task.request()) + "\n\n" + text().details(task));
    }
}
