package dev.agentbridge.cli;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;

/** The apply that {@code --apply} adds to another command. */
final class ApplyStep {
    private ApplyStep() {}

    /** Changes that another process has applied meanwhile count as applied. */
    static Report run(BridgeCommand command, Task ended, ApplyOptions options) {
        TaskText text = command.text();
        ApplyResult result;
        try {
            result = command.bridge().changes().apply(ended.id(), options);
        } catch (BridgeException e) {
            command.terminal().note("agent-bridge: " + TaskText.message(e.getMessage()));
            // The task is reported all the same, since nothing else tells a script its id.
            return new Report(() -> ApplyCommand.document(ended, e), () -> text.details(ended), ExitCode.of(e.code()));
        }
        Task task = command.bridge().tasks().get(ended.id());
        if (!result.passed() && task.appliedAt().isPresent()) {
            return Report.done(task, () -> text.details(task));
        }
        return new Report(
                () -> ApplyCommand.document(task, result, false, text.commands),
                () -> text.details(task)
                        + (result instanceof ApplyResult.Refused refused
                                ? "\n\n" + text.obstacles(task, refused)
                                : ((ApplyResult.Applied) result)
                                        .commit()
                                        .map(made -> "\n\nCommitted as " + Commands.shortId(made) + ".")
                                        .orElse("")),
                result.passed() ? ExitCode.DONE : ExitCode.REFUSED);
    }
}
