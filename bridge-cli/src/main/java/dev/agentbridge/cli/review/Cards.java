package dev.agentbridge.cli.review;

import static dev.agentbridge.cli.FrontEnds.name;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.RuleBook;
import dev.agentbridge.cli.FrontEnds;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Evidence;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.SafeText.ForPage;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.Verification;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the page shows. A browser obeys direction characters even in plain text, so all of it passes {@link ForPage}. */
final class Cards {

    private static final int LONGEST_RESPONSE = 10_000;
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    private Cards() {}

    /** The parts of a task that are too long to send with every refresh. */
    static JsonNode texts(Task task) {
        return JSON.objectNode()
                .put("response", task.response().map(ForPage::prose).orElse(""))
                .set("request", request(task.request()));
    }

    /** The other task is one that started from this one's work, or ran in its place. */
    static ObjectNode card(Task task, Optional<String> replacedBy) {
        Optional<Approval> approval = task.approval();
        Optional<Verification> verification = task.verification().filter(result -> !result.isDue());
        ObjectNode card = JSON.objectNode()
                .put("id", task.id())
                .put("title", ForPage.line(task.title()))
                .put("agent", ForPage.line(task.agent()))
                .put("workspace", ForPage.line(task.request().workspace().toString()))
                .put("createdAt", task.createdAt().toString())
                .put("status", name(task.status()))
                .put("verdict", task.verdict().map(FrontEnds::name).orElse(null))
                .put(
                        "failure",
                        task.failure()
                                .map(Failure::message)
                                .or(task::cancelReason)
                                .map(ForPage::prose)
                                .orElse(null))
                .put("quotaResetAt", task.quotaResetAt().map(Instant::toString).orElse(null))
                .put("response", task.response().map(Cards::excerpt).orElse(null))
                .put(
                        "responseIsCut",
                        task.response()
                                .filter(text -> text.length() > LONGEST_RESPONSE)
                                .isPresent())
                .put(
                        "approval",
                        approval.map(Approval::state).map(FrontEnds::name).orElse(null))
                .put("rerunId", approval.flatMap(Approval::rerunId).orElse(null))
                .put("retryOf", task.retryOf().orElse(null))
                .put("followUpOf", task.request().from().orElse(null))
                .put("replacedBy", replacedBy.orElse(null))
                .put("plan", label(task, "plan"))
                .put("step", label(task, "step"))
                .put("files", task.changes().size())
                .put("unappliedFiles", task.hasUnappliedWork() ? task.changes().size() : 0)
                .put("applied", task.appliedAt().isPresent())
                .put("discarded", task.discardedAt().isPresent())
                .put("verify", task.request().verify().map(ForPage::line).orElse(null))
                .put("verified", verification.map(Verification::passed).orElse(null))
                .put("isUnproved", !task.evidence().failsWithoutChange().orElse(true))
                .put("failedAtApply", task.failedAtApply().isPresent())
                .put("changesId", task.changesId().orElse(""))
                .put(
                        "originalCheck",
                        task.evidence().originalCheck().map(FrontEnds::name).orElse(null))
                .put(
                        "verifyFailure",
                        task.failedAtApply()
                                .or(() -> verification)
                                .filter(result -> !result.passed())
                                .map(result -> ForPage.prose(result.output()))
                                .orElse(null))
                .put(
                        "untrustedVerify",
                        task.untrustedVerify().map(ForPage::line).orElse(null));
        card.set("grants", lines(task.grants()));
        card.set("warnings", array(task.warnings(), warning -> JSON.textNode(ForPage.prose(warning))));
        card.set("concerns", array(task.concerns(), Cards::concern));
        card.set("tests", task.evidence().tests().map(Cards::tests).orElse(null));
        card.set("outOfScope", lines(task.outOfScope()));
        card.set("conflicts", lines(task.conflicts()));
        card.set("appliedPaths", lines(task.appliedPaths()));
        card.set("refusals", array(task.refusals(), Cards::refusal));
        card.set("options", options(task, approval.map(Approval::options).orElse(List.of())));
        card.set("held", approval.flatMap(Approval::request).map(Cards::held).orElse(null));
        card.set("importedRequest", task.isImported() ? request(task.request()) : null);
        return card;
    }

    private static JsonNode concern(Concern concern) {
        return JSON.objectNode()
                .put("kind", name(concern.kind()))
                .put("message", ForPage.line(concern.message()))
                .put("accepted", concern.isAccepted())
                .set("paths", lines(concern.paths()));
    }

    private static JsonNode tests(Evidence.Tests tests) {
        return JSON.objectNode()
                .put("ran", tests.ran())
                .put("failed", tests.failed())
                .put("skipped", tests.skipped())
                .set("failing", lines(tests.failing()));
    }

    /** The label is what the owner reads, and the path is what the page sends back. */
    static JsonNode directory(Path real) {
        return JSON.objectNode().put("path", real.toString()).put("label", ForPage.line(real.toString()));
    }

    private static @Nullable String label(Task task, String name) {
        return Optional.ofNullable(task.request().labels().get(name))
                .map(ForPage::line)
                .orElse(null);
    }

    private static JsonNode refusal(Refusal refusal) {
        return JSON.objectNode()
                .put("action", ForPage.line(refusal.action()))
                .put("target", ForPage.line(refusal.target()))
                .put("reason", name(refusal.reason()));
    }

    /** Where nothing is suggested, the narrowest option is picked, unless even that one is wide. */
    private static JsonNode options(Task task, List<GrantOption> options) {
        List<GrantOption> suggested =
                options.stream().filter(GrantOption::isSuggested).toList();
        List<GrantOption> picked = suggested.isEmpty()
                ? options.stream().limit(1).filter(option -> !option.isWide()).toList()
                : suggested;
        return array(
                options,
                option -> option(option)
                        .put("picked", picked.contains(option))
                        .put("canRemember", RuleBook.canExpress(task, option)));
    }

    /** The label is what the owner reads, and the grant is what the page sends back. */
    private static ObjectNode option(GrantOption option) {
        return JSON.objectNode()
                .put("grant", option.grant().toString())
                .put("label", ForPage.line(option.grant().toString()))
                .put("exposes", ForPage.line(option.exposes()))
                .put("wide", option.isWide())
                .put("needsDirectory", option.needsDirectory());
    }

    private static JsonNode held(HeldRequest request) {
        ObjectNode json = option(request.option())
                .put("id", request.id())
                .put("detail", ForPage.lines(request.detail()))
                .put("expiresAt", request.expiresAt().toString());
        json.set("scopes", array(request.scopes(), scope -> JSON.textNode(name(scope))));
        json.set("rules", lines(request.rulesToRemember()));
        return json.set("call", refusal(request.call()));
    }

    /** All of the request that a re-run would be given, under the names that the page shows. */
    private static JsonNode request(TaskRequest request) {
        return JSON.objectNode()
                .put("Task", ForPage.lines(request.text()))
                .put("Criteria", request.criteria().stream().map(ForPage::line).collect(joining("\n")))
                .put("Context", ForPage.lines(request.context()))
                .put("Owns", request.owns().stream().map(ForPage::line).collect(joining("\n")))
                .put("Model", ForPage.line(request.model().orElse("")))
                .put("Autonomy", name(request.autonomy()))
                .put("Isolation", name(request.isolation()))
                .put("Verify", ForPage.line(request.verify().orElse("")));
    }

    private static String excerpt(String response) {
        return ForPage.prose(
                response.length() > LONGEST_RESPONSE ? response.substring(0, LONGEST_RESPONSE) + "…" : response);
    }

    static JsonNode lines(List<?> values) {
        return array(values, value -> JSON.textNode(ForPage.line(value.toString())));
    }

    private static <T> JsonNode array(List<T> values, Function<T, JsonNode> toJson) {
        return JSON.arrayNode().addAll(values.stream().map(toJson).toList());
    }
}
