package dev.agentbridge.examples.review;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.Rerun;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;

/** Turns the page's buttons into calls. The bridge checks and logs each, as it does for the command line. Thread-safe. */
final class Decisions {
    private final AgentBridge bridge;

    Decisions(AgentBridge bridge) {
        this.bridge = bridge;
    }

    /** Makes a decision about a task, and says what came of it. */
    String make(String action, String id, JsonNode choices) {
        return switch (action) {
            case "approve" -> approve(id, choices);
            case "apply" -> apply(id, choices);
            case "dismiss" -> said("Dismissed", bridge.approvals().dismiss(id));
            case "discard" -> discard(id);
            case "allow" -> said("Allowed one call of", bridge.approvals().allow(id, requestId(choices)));
            case "decline" -> said("Declined one call of", bridge.approvals().decline(id, requestId(choices)));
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
        TaskHandle started = bridge.approvals()
                .submit(id, agreedVerify(id, choices).map(rerun::verifying).orElse(rerun));
        return said("Started a re-run of", bridge.tasks().get(started.id()));
    }

    private String apply(String id, JsonNode choices) {
        List<String> knownWarnings = bridge.tasks().get(id).warnings();
        ApplyOptions options = ApplyOptions.toCheckout();
        ApplyResult result = bridge.changes()
                .apply(id, agreedVerify(id, choices).map(options::verifying).orElse(options));
        if (result instanceof ApplyResult.Refused refused) {
            throw new Rejection(
                    409,
                    refused.obstacles().stream()
                            .map(Decisions::describe)
                            .collect(joining("\n", "Nothing was applied.\n", "")));
        }
        Task applied = bridge.tasks().get(id);
        return said("Applied the changes of", applied)
                + applied.warnings().stream()
                        .filter(warning -> !knownWarnings.contains(warning))
                        .map(warning -> " Warning: " + SafeText.line(warning) + ".")
                        .collect(joining());
    }

    private String discard(String id) {
        Task task = bridge.changes().discard(id);
        if (task.discardedAt().isEmpty()) {
            throw new Rejection(409, "Nothing was discarded, since the task has been applied.");
        }
        return said("Discarded the changes of", task);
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
        return SafeText.prose(obstacle.message())
                + SafeText.line(obstacle.paths().isEmpty() ? "" : ": " + String.join(", ", obstacle.paths()));
    }

    private static String said(String outcome, Task task) {
        return outcome + " “" + SafeText.line(task.title()) + "”.";
    }
}
