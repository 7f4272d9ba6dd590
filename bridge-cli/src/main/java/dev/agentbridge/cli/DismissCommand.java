package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.util.Optional;
import java.util.function.Supplier;

/** Sets refusals aside, or declines a held call. */
final class DismissCommand extends BridgeCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<Optional<String>> request =
            syntax.option("--request", "ID", "Decline this waiting request and no later one.");
    private final Supplier<Boolean> yes = yesFlag();

    DismissCommand() {
        super("Set a task's refusals aside, or decline a waiting call.", "agent-bridge dismiss 4f2a --yes");
    }

    @Override
    ExitCode execute() {
        Task task = bridge().tasks().get(id.get());
        String requestId = requestToAnswer(task, request.get()).orElse(null);
        if (task.needsDecision()) {
            confirm(
                    yes.get(),
                    text().card(task, task.approval().orElseThrow()),
                    requestId == null ? "Dismiss these refusals?" : "Decline this call?");
        }
        Task decided = requestId == null ? bridge().approvals().dismiss(task.id()) : decline(task, requestId);
        return print(
                decided::toJson,
                () -> requestId == null
                        ? "Dismissed the refusals of task " + Commands.shortId(task.id()) + "."
                        : "Declined the call. Task " + Commands.shortId(task.id()) + " goes on without it.");
    }

    /** An owner who neither named the request nor was asked about it may not have seen it, which the queue judges. */
    private Task decline(Task task, String requestId) {
        return yes.get() && request.get().isEmpty()
                ? bridge().approvals().decline(task.id())
                : bridge().approvals().decline(task.id(), requestId);
    }
}
