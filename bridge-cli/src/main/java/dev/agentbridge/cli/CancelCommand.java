package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.util.Optional;
import java.util.function.Supplier;

/** Stops a task that any process runs. */
final class CancelCommand extends BridgeCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<Optional<String>> reason =
            syntax.option("--reason", "TEXT", "Why. It is stored with the task.");

    CancelCommand() {
        super("Stop a queued or running task. Its work is kept.", "agent-bridge cancel 4f2a");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        if (bridge().tasks().get(id.get()).status().isFinished()) {
            terminal().note("That task had ended already.");
        }
        Task task = bridge().tasks().cancel(id.get(), reason.get().orElse(""));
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
