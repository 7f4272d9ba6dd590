package dev.agentbridge.internal.record;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Evidence;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the checks found in one set of changes, beyond the verify command's own result. Immutable.
 *
 * @param concerns none of which is marked as accepted, since acceptances are kept apart
 * @param isComplete false if only secrets were looked for
 */
public record Review(Evidence evidence, List<Concern> concerns, boolean isComplete) {
    /** That of changes which nothing has looked at, as in an import or a record of an earlier version. */
    public static final Review NONE = new Review(Evidence.NONE, List.of(), false);

    public Set<Concern.Kind> kinds() {
        return concerns.stream().map(Concern::kind).collect(toSet());
    }

    /** This review with a concern in place of any of its kind. */
    public Review with(Concern concern) {
        Stream<Concern> others = concerns.stream().filter(other -> other.kind() != concern.kind());
        return new Review(evidence, Stream.concat(others, Stream.of(concern)).toList(), isComplete);
    }

    /** This review without the concerns that are about none of these changes. */
    Review keeping(List<Change> changes) {
        return new Review(evidence, about(changes, concerns), isComplete);
    }

    /** This review with the doubts of another check about these changes, which neither a laxer command nor judging a part settles. */
    public Review carrying(List<Concern> earlier, List<Change> changes) {
        return about(changes, earlier).stream()
                .filter(concern -> concern.kind() == Concern.Kind.CHECK && !kinds().contains(Concern.Kind.CHECK))
                .findFirst()
                .map(this::with)
                .orElse(this);
    }

    private static List<Concern> about(List<Change> changes, List<Concern> concerns) {
        Set<String> paths = changes.stream().map(Change::path).collect(toSet());
        return concerns.stream()
                .filter(concern -> concern.paths().stream().anyMatch(paths::contains))
                .toList();
    }

    ObjectNode toJson() {
        ObjectNode json = write(evidence).put("complete", isComplete);
        evidence.tests().ifPresent(tests -> json.set("failing", Json.array(tests.failing())));
        return json.set("concerns", Json.array(concerns, Review::write));
    }

    static Review read(JsonNode json) {
        Evidence evidence = new Evidence(
                present(json.path("tests"))
                        .map(tests -> new Evidence.Tests(
                                tests.path("ran").asInt(),
                                tests.path("failed").asInt(),
                                tests.path("skipped").asInt(),
                                Json.texts(json.path("failing")))),
                present(json.path("original_check")).map(name -> Json.constant(Evidence.OriginalCheck.class, name)),
                present(json.path("fails_without_change")).map(JsonNode::asBoolean));
        List<Concern> concerns = Json.list(
                json.path("concerns"),
                concern -> new Concern(
                        Json.constant(Concern.Kind.class, concern.path("kind")),
                        concern.path("message").asText(),
                        Json.texts(concern.path("paths")),
                        false));
        return new Review(evidence, concerns, json.path("complete").asBoolean());
    }

    static ObjectNode write(Evidence evidence) {
        ObjectNode json = Json.object();
        json.set(
                "tests",
                evidence.tests()
                        .map(tests -> Json.object()
                                .put("ran", tests.ran())
                                .put("failed", tests.failed())
                                .put("skipped", tests.skipped()))
                        .orElse(null));
        return json.put(
                        "original_check",
                        evidence.originalCheck().map(Json::name).orElse(null))
                .put("fails_without_change", evidence.failsWithoutChange().orElse(null));
    }

    static ObjectNode write(Concern concern) {
        return Json.object()
                .put("kind", Json.name(concern.kind()))
                .put("message", concern.message())
                .set("paths", Json.array(concern.paths()));
    }

    private static Optional<JsonNode> present(JsonNode json) {
        return Optional.of(json).filter(any -> !json.isNull() && !json.isMissingNode());
    }
}
