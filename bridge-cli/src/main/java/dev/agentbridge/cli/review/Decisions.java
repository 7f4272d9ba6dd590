package dev.agentbridge.cli.review;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.Rerun;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.SafeText.ForPage;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.util.List;

/** Turns the page's buttons into calls. The bridge checks and logs each, as it does for the command line. Thread-safe. */
record Decisions(AgentBridge bridge, ChangeDecisions changes) {

    /** Makes a decision about a task, and says what came of it. */
    String make(String action, String id, Choices choices) throws InterruptedException {
        String reason = choices.text("reason").strip();
        Task task = bridge.tasks().get(id);
        return switch (action) {
            case "check" -> check(task, choices);
            case "approve" ->
                said(
                        "Started a re-run of",
                        bridge.tasks()
                                .get(bridge.approvals()
                                        .submit(id, rerun(task, choices))
                                        .id()));
            case "dismiss" -> said("Dismissed", bridge.approvals().dismiss(id, reason));
            case "allow" -> allow(id, choices);
            case "decline" -> said("Declined one call of", bridge.approvals().decline(id, requestId(choices), reason));
            case "cancel" -> cancel(id, reason);
            case "followup" -> followUp(id, choices);
            case "apply" -> changes.apply(task, choices);
            case "accept" -> changes.accept(task, choices);
            case "amend" -> changes.amend(task);
            case "discard" -> changes.discard(task, choices);
            default -> throw new Rejection(404, "There is no such decision.");
        };
    }

    private String check(Task task, Choices choices) {
        bridge.approvals().check(task.id(), rerun(task, choices));
        return "That can be granted.";
    }

    private static Rerun rerun(Task task, Choices choices) {
        List<Grant> grants = choices.texts("grants").stream().map(Grant::parse).toList();
        if (grants.isEmpty()) { // The bridge would take its default grants, which the owner has not confirmed.
            throw new Rejection(400, "Pick at least one option.");
        }
        Rerun rerun = Rerun.with(grants);
        rerun = choices.flag("remember") ? rerun.remembering() : rerun;
        rerun = choices.flag("continue") ? rerun.continuing() : rerun;
        return choices.agreedVerify(task).map(rerun::verifying).orElse(rerun);
    }

    private String allow(String id, Choices choices) {
        HeldRequest.Scope scope = switch (choices.json().path("scope").asText("once")) {
            case "once" -> HeldRequest.Scope.ONCE;
            case "run" -> HeldRequest.Scope.RUN;
            case "always" -> HeldRequest.Scope.ALWAYS;
            default -> throw new Rejection(400, "The scope is once, run or always.");
        };
        return said(
                scope == HeldRequest.Scope.ONCE
                        ? "Allowed one call of"
                        : "Allowed this call, now and when it comes again, for",
                bridge.approvals().allow(id, requestId(choices), scope));
    }

    private String cancel(String id, String reason) throws InterruptedException {
        Task task = bridge.tasks().cancel(id, reason.isEmpty() ? "it was canceled on the review page" : reason);
        if (task.status().isFinished() && task.status() != TaskStatus.CANCELED) {
            throw new Rejection(409, "Nothing was canceled, since the task had ended.");
        }
        return said(task.status().isFinished() ? "Canceled" : "Still stopping", task);
    }

    private String followUp(String id, Choices choices) {
        boolean merges = choices.flag("merge");
        String text = choices.text("text");
        TaskRequest request = TaskRequest.builder(
                        merges && text.isBlank() ? "Resolve the conflicts with the newer commits" : text)
                .from(id)
                .continuing(true)
                .onto(merges ? "HEAD" : null)
                .waitForApproval(
                        bridge.tasks().get(id).request().waitForApproval().orElse(null))
                .build();
        return said(
                "Started the follow-up",
                bridge.tasks().get(bridge.tasks().submit(request).id()));
    }

    /** An answer names the request that was shown, so it cannot reach one that has taken its place since. */
    private static String requestId(Choices choices) {
        if (choices.text("requestId").isEmpty()) {
            throw new Rejection(400, "Name the request that is answered.");
        }
        return choices.text("requestId");
    }

    static String said(String outcome, Task task) {
        return outcome + " “" + ForPage.line(task.title()) + "”.";
    }
}
