package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Sets refusals aside, or declines a held call. */
final class DismissCommand extends BridgeCommand {

    private final Supplier<List<String>> ids = taskIds();
    private final Supplier<Optional<String>> request =
            syntax.option("--request", "ID", "Decline this waiting request and no later one.");
    private final Supplier<Optional<String>> reason = syntax.option(
            "--reason", "TEXT", "Why. It is logged, and a waiting agent is told so that it can take another way.");
    private final Supplier<Boolean> yes = yesFlag();

    DismissCommand() {
        super("Set a task's refusals aside, or decline a waiting call.", "agent-bridge dismiss 4f2a --yes");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        Batch batch = batchOf(ids.get(), request.get());
        return print(batch.joined(batch.run(this::ask)));
    }

    private Batch.Starting ask(String id) {
        Task task = bridge().tasks().get(id);
        String requestId = requestToAnswer(task, request.get()).orElse(null);
        if (task.needsDecision()) {
            confirm(
                    yes.get(),
                    text().card(task, task.approval().orElseThrow()),
                    requestId == null ? "Dismiss these refusals?" : "Decline this call?");
        }
        return () -> {
            Task decided = requestId == null
                    ? bridge().approvals().dismiss(task.id(), reason.get().orElse(""))
                    : decline(task, requestId);
            return () -> Report.done(
                    decided,
                    () -> requestId == null
                            ? "Dismissed the refusals of task " + Commands.shortId(task.id()) + "."
                            : "Declined the call. Task " + Commands.shortId(task.id()) + " goes on without it.");
        };
    }

    /** An owner who neither named the request nor was asked about it may not have seen it. The queue then refuses the answer, and logs the attempt. */
    private Task decline(Task task, String requestId) {
        boolean unseen =
                yes.get() && request.get().isEmpty() && !bridge().approvals().wasShown(task);
        return unseen
                ? bridge().approvals().decline(task.id())
                : bridge().approvals()
                        .decline(task.id(), requestId, reason.get().orElse(""));
    }
}
