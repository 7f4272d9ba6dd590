package dev.agentbridge.cli.review;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.Rerun;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.cli.FrontEnds;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.SafeText.ForPage;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.util.List;
import java.util.Optional;

/** Turns the page's buttons into calls. The bridge checks and logs each, as it does for the command line. Thread-safe. */
record Decisions(AgentBridge bridge) {

    /** Makes a decision about a task, and says what came of it. */
    String make(String action, String id, JsonNode choices) throws InterruptedException {
        String reason = choices.path("reason").asText().strip();
        return switch (action) {
            case "approve" -> approve(id, choices);
            case "apply" -> apply(id, choices);
            case "dismiss" -> said("Dismissed", bridge.approvals().dismiss(id, reason));
            case "discard" -> discard(id);
            case "allow" -> allow(id, choices);
            case "decline" -> said("Declined one call of", bridge.approvals().decline(id, requestId(choices), reason));
            case "cancel" -> cancel(id, reason);
            case "followup" -> followUp(id, choices);
            default -> throw new Rejection(404, "There is no such decision.");
        };
    }

    private String approve(String id, JsonNode choices) {
        List<Grant> grants = choices.path("grants")
                .valueStream()
                .map(JsonNode::asText)
                .map(Grant::parse)
                .toList();
        if (grants.isEmpty()) { // The bridge would take its default grants, which the owner has not confirmed.
            throw new Rejection(400, "Pick at least one option.");
        }
        Rerun rerun = Rerun.with(grants);
        rerun = choices.path("remember").booleanValue() ? rerun.remembering() : rerun;
        rerun = choices.path("continue").booleanValue() ? rerun.continuing() : rerun;
        TaskHandle started = bridge.approvals()
                .submit(id, agreedVerify(id, choices).map(rerun::verifying).orElse(rerun));
        return said("Started a re-run of", bridge.tasks().get(started.id()));
    }

    private String apply(String id, JsonNode choices) {
        Task before = bridge.tasks().get(id);
        ApplyOptions options = choices.path("commit").booleanValue()
                ? ApplyOptions.asCommit().withHooks(ApplyOptions.Hooks.DIRECT)
                : ApplyOptions.toCheckout();
        if (choices.has("files") && before.hasUnappliedWork()) {
            options = TickedFiles.narrow(
                            options,
                            bridge.changes(),
                            before,
                            choices.get("files")
                                    .valueStream()
                                    .map(JsonNode::asText)
                                    .collect(toSet()))
                    // Only together with the files' digests, which tie an acceptance to the changes that were shown.
                    .accepting(FrontEnds.concernKinds(choices.path("accept")
                            .valueStream()
                            .map(JsonNode::asText)
                            .toList()));
        }
        ApplyResult result = bridge.changes()
                .apply(id, agreedVerify(id, choices).map(options::verifying).orElse(options));
        if (result instanceof ApplyResult.Refused refused) {
            throw new Rejection(
                    409,
                    refused.obstacles().stream()
                            .map(Decisions::describe)
                            .collect(joining(
                                    "\n",
                                    "Nothing was applied.\n",
                                    refused.obstacles().stream()
                                                    .anyMatch(obstacle ->
                                                            obstacle.remedies().contains(Remedy.MERGE_ONTO_HEAD))
                                            ? "\nYou can do that under “Ask for changes”."
                                            : "")));
        }
        Task applied = bridge.tasks().get(id);
        return said(applied.hasUnappliedWork() ? "Applied the ticked files of" : "Applied the changes of", applied)
                + FrontEnds.newWarnings(before, applied)
                        .map(warning -> " Warning: " + ForPage.line(warning) + ".")
                        .collect(joining());
    }

    private String discard(String id) {
        Task task = bridge.changes().discard(id);
        if (task.discardedAt().isEmpty()) {
            throw new Rejection(409, "Nothing was discarded, since the task has been applied.");
        }
        return said("Discarded the changes of", task)
                + (task.appliedPaths().isEmpty() ? "" : " The files that were applied earlier stay.");
    }

    private String allow(String id, JsonNode choices) {
        HeldRequest.Scope scope = switch (choices.path("scope").asText("once")) {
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

    private String followUp(String id, JsonNode choices) {
        boolean merges = choices.path("merge").booleanValue();
        String text = choices.path("text").asText();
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

    /** The page can agree to an imported command that it has shown, and can never supply one. */
    private Optional<String> agreedVerify(String id, JsonNode choices) {
        return choices.path("agreeToVerify").booleanValue()
                ? bridge.tasks().get(id).untrustedVerify()
                : Optional.empty();
    }

    /** An answer names the request that was shown, so it cannot reach one that has taken its place since. */
    private static String requestId(JsonNode choices) {
        if (!choices.path("requestId").isTextual()) {
            throw new Rejection(400, "Name the request that is answered.");
        }
        return choices.path("requestId").textValue();
    }

    private static String describe(Obstacle obstacle) {
        return ForPage.prose(obstacle.message())
                + ForPage.line(obstacle.paths().isEmpty() ? "" : ": " + String.join(", ", obstacle.paths()));
    }

    private static String said(String outcome, Task task) {
        return outcome + " “" + ForPage.line(task.title()) + "”.";
    }
}
