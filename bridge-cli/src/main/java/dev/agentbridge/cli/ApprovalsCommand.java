package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Task;
import java.util.List;
import java.util.function.Supplier;

/** Lists what waits for the owner. */
final class ApprovalsCommand extends BridgeCommand {

    private final Supplier<Boolean> all = syntax.flag("--all", "Include what has been decided.");

    ApprovalsCommand() {
        super(
                "List what waits for a decision, with the options and the command to paste.",
                "agent-bridge approvals --all");
    }

    @Override
    ExitCode execute() {
        List<Task> tasks =
                all.get() ? bridge().approvals().all() : bridge().approvals().pending();
        bridge().approvals().markShown(tasks);
        return print(
                tasks,
                () -> tasks.isEmpty()
                        ? "Nothing is waiting for a decision."
                        : tasks.stream()
                                .flatMap(task -> task
                                        .approval()
                                        .map(approval -> text().card(task, approval) + text().decisions(task, approval))
                                        .stream())
                                .collect(joining("\n\n")));
    }
}
