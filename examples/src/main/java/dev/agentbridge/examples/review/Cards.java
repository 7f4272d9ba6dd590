package dev.agentbridge.examples.review;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.TaskManager;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.Verification;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** What the page shows. A browser obeys direction characters even in plain text, so all of it passes {@link SafeText}. */
final class Cards {
    private static final int MOST_SETTLED = 50;
    private static final int LONGEST_RESPONSE = 10_000;
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    private Cards() {}

    /** Every task that is still open, and the latest settled ones, newest first. */
    static JsonNode of(TaskManager tasks) {
        List<Task> open = tasks.list(TaskQuery.all().stillOpen());
        Map<String, Task> byId = new LinkedHashMap<>();
        Stream.concat(tasks.list(TaskQuery.all().limitedTo(open.size() + MOST_SETTLED)).stream(), open.stream())
                .forEach(task -> byId.putIfAbsent(task.id(), task));
        ArrayNode cards = JSON.arrayNode();
        int settled = 0;
        for (Task task : byId.values()) {
            String section = section(task);
            if (!section.equals("settled") || settled++ < MOST_SETTLED) {
                cards.add(card(task).put("section", section));
            }
        }
        return cards;
    }

    static JsonNode diff(List<FileDiff> files) {
        return array(
                files,
                file -> JSON.objectNode()
                        .put("path", SafeText.line(file.change().path()))
                        .put("kind", name(file.change().kind()))
                        .put("added", file.added())
                        .put("removed", file.removed())
                        .put("notes", SafeText.line(String.join(", ", file.notes())))
                        .put("hunks", SafeText.lines(file.hunks())));
    }

    private static String section(Task task) {
        if (task.needsDecision()) {
            return "pending";
        }
        if (!task.status().isFinished()) {
            return "running";
        }
        boolean superseded = task.approval().flatMap(Approval::rerunId).isPresent();
        return task.hasUnappliedChanges() && !superseded ? "changes" : "settled";
    }

    private static ObjectNode card(Task task) {
        Optional<Approval> approval = task.approval();
        ObjectNode card = JSON.objectNode()
                .put("id", task.id())
                .put("title", SafeText.line(task.title()))
                .put("agent", SafeText.line(task.agent()))
                .put("workspace", SafeText.line(task.request().workspace().toString()))
                .put("createdAt", task.createdAt().toString())
                .put("status", name(task.status()))
                .put(
                        "failure",
                        task.failure()
                                .map(failure -> SafeText.line(failure.message()))
                                .orElse(null))
                .put("response", task.response().map(Cards::excerpt).orElse(null))
                .put("approval", approval.map(Approval::state).map(Cards::name).orElse(null))
                .put("rerunId", approval.flatMap(Approval::rerunId).orElse(null))
                .put("retryOf", task.retryOf().orElse(null))
                .put(
                        "unappliedFiles",
                        task.hasUnappliedChanges() ? task.changes().size() : 0)
                .put("applied", task.appliedAt().isPresent())
                .put("discarded", task.discardedAt().isPresent())
                .put("verified", task.verification().map(Verification::passed).orElse(null))
                .put(
                        "verifyFailure",
                        task.verification()
                                .filter(checks -> !checks.passed())
                                .map(checks -> SafeText.prose(checks.output()))
                                .orElse(null))
                .put(
                        "untrustedVerify",
                        task.untrustedVerify().map(SafeText::line).orElse(null));
        card.set("grants", lines(task.grants()));
        card.set("warnings", lines(task.warnings()));
        card.set("outOfScope", lines(task.outOfScope()));
        card.set("refusals", array(task.refusals(), Cards::refusal));
        card.set("options", options(approval.map(Approval::options).orElse(List.of())));
        card.set("held", approval.flatMap(Approval::request).map(Cards::held).orElse(null));
        card.set("importedRequest", task.isImported() ? request(task.request()) : null);
        return card;
    }

    private static JsonNode refusal(Refusal refusal) {
        return JSON.objectNode()
                .put("action", SafeText.line(refusal.action()))
                .put("target", SafeText.line(refusal.target()))
                .put("reason", name(refusal.reason()));
    }

    /** Where nothing is suggested, the narrowest option is picked, unless even that one is wide. */
    private static JsonNode options(List<GrantOption> options) {
        List<GrantOption> suggested =
                options.stream().filter(GrantOption::isSuggested).toList();
        List<GrantOption> picked = suggested.isEmpty()
                ? options.stream().limit(1).filter(option -> !option.isWide()).toList()
                : suggested;
        return array(options, option -> option(option).put("picked", picked.contains(option)));
    }

    /** The label is what the owner reads, and the grant is what the page sends back. */
    private static ObjectNode option(GrantOption option) {
        return JSON.objectNode()
                .put("grant", option.grant().toString())
                .put("label", SafeText.line(option.grant().toString()))
                .put("exposes", SafeText.line(option.exposes()))
                .put("wide", option.isWide())
                .put("needsDirectory", option.needsDirectory());
    }

    private static JsonNode held(HeldRequest request) {
        ObjectNode json = option(request.option())
                .put("id", request.id())
                .put("detail", SafeText.lines(request.detail()))
                .put("expiresAt", request.expiresAt().toString());
        return json.set("call", refusal(request.call()));
    }

    /** All of the request that a re-run would be given, under the names that the page shows. */
    private static JsonNode request(TaskRequest request) {
        return JSON.objectNode()
                .put("Task", SafeText.lines(request.text()))
                .put("Criteria", request.criteria().stream().map(SafeText::line).collect(joining("\n")))
                .put("Context", SafeText.lines(request.context()))
                .put("Owns", request.owns().stream().map(SafeText::line).collect(joining("\n")))
                .put("Model", SafeText.line(request.model().orElse("")))
                .put("Autonomy", name(request.autonomy()))
                .put("Isolation", name(request.isolation()))
                .put("Verify", SafeText.line(request.verify().orElse("")));
    }

    private static String excerpt(String response) {
        return SafeText.prose(
                response.length() > LONGEST_RESPONSE ? response.substring(0, LONGEST_RESPONSE) + "…" : response);
    }

    static JsonNode lines(List<?> values) {
        return array(values, value -> JSON.textNode(SafeText.line(value.toString())));
    }

    private static <T> JsonNode array(List<T> values, Function<T, JsonNode> toJson) {
        return JSON.arrayNode().addAll(values.stream().map(toJson).toList());
    }

    private static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
