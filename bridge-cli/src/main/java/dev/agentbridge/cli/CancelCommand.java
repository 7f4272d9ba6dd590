package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Stops a task that any process runs. */
@Command(
        description = "Stop a queued or running task. Its work is kept.",
        footer = {"  agent-bridge cancel 4f2a"})
final class CancelCommand extends BridgeCommand {

    @Parameters(paramLabel = "ID", description = ID)
    String id = "";

    @Override
    ExitCode execute() throws InterruptedException {
        if (bridge().tasks().get(id).status().isFinished()) {
            terminal().note("That task had ended already.");
        }
        Task task = bridge().tasks().cancel(id);
        print(task);
        if (task.status().isFinished()) {
            return ExitCode.DONE;
        }
        terminal()
                .note(
                        "agent-bridge: the process that runs the task has not reacted; resume it if it is suspended, or end it");
        return ExitCode.FAILED;
    }
}
