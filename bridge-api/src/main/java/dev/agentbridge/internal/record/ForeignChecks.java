package dev.agentbridge.internal.record;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Evidence;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What the machine that ran an imported task says of its checks. That is shown in a pull request, and decides nothing here. Immutable.
 *
 * @param accepted the kinds of concern that were accepted there
 * @param isDismissed whether its refusals were set aside there
 */
public record ForeignChecks(
        Optional<VerificationRecord> verification,
        Review review,
        Set<Concern.Kind> accepted,
        List<String> outOfScope,
        boolean isDismissed) {
    private static final int MOST_LISTED = 100;

    /** What this machine can say of a task: its own results or, if it has none, those that came with the task. */
    public static ForeignChecks of(TaskRecord task) {
        ChangeRecord own = task.changes();
        boolean isDismissed = task.approval().state == Approval.State.DISMISSED;
        return task.foreignChecks()
                .filter(any -> !own.review.isComplete())
                .map(foreign -> new ForeignChecks(
                        foreign.verification,
                        own.review.concerns().stream().reduce(foreign.review, Review::with, (earlier, later) -> later),
                        Stream.concat(foreign.accepted.stream(), own.accepted.stream())
                                .collect(toSet()),
                        foreign.outOfScope,
                        foreign.isDismissed || isDismissed))
                .orElseGet(() -> new ForeignChecks(
                        own.verification(), own.review, Set.copyOf(own.accepted), own.outOfScope, isDismissed));
    }

    /** A copy of the task with these results in place of its own. */
    public TaskRecord shownOn(TaskRecord task) {
        TaskRecord shown = RecordCodec.read(task.id(), RecordCodec.write(task));
        shown.changes().verification = verification.orElse(null);
        shown.changes().review = review;
        shown.changes().accept(accepted);
        shown.changes().outOfScope = outOfScope;
        if (isDismissed && shown.approval().isPending()) {
            shown.approval().dismiss();
        }
        return shown;
    }

    public ForeignChecks accepting(Set<Concern.Kind> kinds) {
        return new ForeignChecks(
                verification,
                review,
                Stream.concat(accepted.stream(), kinds.stream()).collect(toSet()),
                outOfScope,
                isDismissed);
    }

    /** What still holds once people have changed the work. */
    public ForeignChecks outdated() {
        return new ForeignChecks(
                verification.filter(result -> !result.passed()),
                new Review(Evidence.NONE, review.concerns(), false),
                accepted,
                outOfScope,
                isDismissed);
    }

    public ForeignChecks masked(OutputSanitizer sanitizer) {
        UnaryOperator<List<String>> texts =
                all -> all.stream().limit(MOST_LISTED).map(sanitizer::message).toList();
        Evidence evidence = review.evidence();
        return new ForeignChecks(
                verification.map(result -> new VerificationRecord(
                        sanitizer.message(result.command()),
                        result.passed(),
                        result.exitCode(),
                        sanitizer.response(result.output()))),
                new Review(
                        new Evidence(
                                evidence.tests()
                                        .map(tests -> new Evidence.Tests(
                                                tests.ran(),
                                                tests.failed(),
                                                tests.skipped(),
                                                texts.apply(tests.failing()))),
                                evidence.originalCheck(),
                                evidence.failsWithoutChange()),
                        review.concerns().stream()
                                .limit(MOST_LISTED)
                                .map(concern -> new Concern(
                                        concern.kind(),
                                        sanitizer.message(concern.message()),
                                        texts.apply(concern.paths()),
                                        false))
                                .toList(),
                        false),
                accepted,
                texts.apply(outOfScope),
                isDismissed);
    }

    ObjectNode toJson() {
        ObjectNode json = Json.object().put("dismissed", isDismissed);
        json.set("verification", verification.map(ValueCodec::verification).orElse(null));
        json.set("review", review.toJson());
        json.set(
                "accepted",
                Json.array(accepted.stream().sorted().map(Json::name).toList()));
        return json.set("out_of_scope", Json.array(outOfScope));
    }

    static ForeignChecks read(JsonNode json) {
        return new ForeignChecks(
                Optional.of(json.path("verification"))
                        .filter(JsonNode::isObject)
                        .map(ValueCodec::readVerification),
                Review.read(json.path("review")),
                Set.copyOf(Json.list(json.path("accepted"), kind -> Json.constant(Concern.Kind.class, kind))),
                Json.texts(json.path("out_of_scope")),
                json.path("dismissed").asBoolean());
    }
}
