package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Task;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Lists what waits for the owner. */
@Command(
        description = "List what waits for a decision, with the options and the command to paste.",
        footer = {"  agent-bridge approvals --all"})
final class ApprovalsCommand extends BridgeCommand {

    @Option(names = "--all", description = "Include what has been decided.")
    boolean all;

    @Override
    ExitCode execute() {
        List<Task> tasks =
                all ? bridge().approvals().all() : bridge().approvals().pending();
        new ShownRequests(bridge()).remember(tasks);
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
