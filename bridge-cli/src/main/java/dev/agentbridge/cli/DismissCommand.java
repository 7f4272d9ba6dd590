package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Sets refusals aside, or declines a held call. */
@Command(
        description = "Set a task's refusals aside, or decline a waiting call.",
        footer = {"  agent-bridge dismiss 4f2a --yes"})
final class DismissCommand extends BridgeCommand {

    @Parameters(paramLabel = "ID", description = ID)
    String id = "";

    @Option(names = "--request", paramLabel = "ID", description = "Decline this waiting request and no later one.")
    @Nullable
    String request;

    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask.")
    boolean yes;

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().get(id);
        String requestId = requestToAnswer(task, request, yes, bridge().approvals()::decline)
                .orElse(null);
        if (task.needsDecision()) {
            confirm(
                    yes,
                    text().card(task, task.approval().orElseThrow()),
                    requestId == null ? "Dismiss these refusals?" : "Decline this call?");
        }
        Task decided = requestId == null
                ? bridge().approvals().dismiss(task.id())
                : bridge().approvals().decline(task.id(), requestId);
        return print(
                decided::toJson,
                () -> requestId == null
                        ? "Dismissed the refusals of task " + Commands.shortId(task.id()) + "."
                        : "Declined the call. Task " + Commands.shortId(task.id()) + " goes on without it.");
    }
}
