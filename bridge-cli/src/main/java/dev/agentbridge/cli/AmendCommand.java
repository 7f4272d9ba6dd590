package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.util.function.Supplier;

/** Takes the owner's edits in a task's worktree into its changes. */
final class AmendCommand extends BridgeCommand {
    private final Supplier<String> id = taskId();

    AmendCommand() {
        super(
                "Take your edits in a task's worktree into its changes, and check them again.",
                "agent-bridge amend 4f2a");
    }

    @Override
    ExitCode execute() {
        Task task = bridge().changes().amend(id.get());
        print(task);
        return task.hasFailedChecks() || task.concerns().stream().anyMatch(concern -> !concern.isAccepted())
                ? ExitCode.REFUSED
                : ExitCode.DONE;
    }
}
