package dev.agentbridge.cli;

import dev.agentbridge.TaskManager;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows one task. */
@Command(
        description = "Show one task.",
        footer = {"  agent-bridge show 4f2a --markdown >> \"$GITHUB_STEP_SUMMARY\""})
final class ShowCommand extends BridgeCommand {

    @Parameters(paramLabel = "ID", description = ID)
    String id = "";

    @Option(names = "--log", description = "Add what the agent printed, masked.")
    boolean log;

    @Option(names = "--markdown", description = "Print a summary for a job page or a pull request.")
    boolean markdown;

    @Override
    ExitCode execute() {
        if (markdown && (json || log)) {
            throw Stop.usage("--markdown goes with neither --json nor --log; drop one");
        }
        Task task = bridge().tasks().get(id);
        if (!markdown) {
            new ShownRequests(bridge()).remember(List.of(task));
        }
        if (!log) {
            return print(task::toJson, () -> markdown ? Markdown.of(task) : text().details(task));
        }
        String stdout = bridge().tasks().log(task.id(), TaskManager.Log.STDOUT);
        String stderr = bridge().tasks().log(task.id(), TaskManager.Log.STDERR);
        return print(
                () -> JsonText.extending(task.toJson())
                        .raw("log", new JsonText().text("stdout", stdout).text("stderr", stderr)),
                () -> text().details(task) + "\n\nstdout:\n" + TaskText.quoted(SafeText.prose(stdout)) + "\n\nstderr:\n"
                        + TaskText.quoted(SafeText.prose(stderr)));
    }
}
