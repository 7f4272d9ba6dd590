package dev.agentbridge.cli.review;

import static dev.agentbridge.cli.FrontEnds.name;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.cli.FrontEnds;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.SafeText.ForPage;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;

/**
 * What came of the last try to apply or publish a task. It stays on the task's card.
 *
 * @param changesId the changes that were refused; empty if they went through
 * @param obstacles what was in the way, each with its remedies
 */
record Outcome(String message, Optional<String> link, Optional<String> changesId, List<Obstacle> obstacles) {

    static Outcome done(String message, Optional<String> link) {
        return new Outcome(message, link, Optional.empty(), List.of());
    }

    static Outcome refused(Task task, String message, List<Obstacle> obstacles) {
        return new Outcome(
                message
                        + obstacles.stream()
                                .map(obstacle -> "\n" + describe(obstacle))
                                .collect(joining()),
                Optional.empty(),
                task.changesId(),
                obstacles);
    }

    /** A refusal ends with the changes that it was about. */
    boolean holdsFor(Task task) {
        return changesId.isEmpty() || (task.hasUnappliedWork() && changesId.equals(task.changesId()));
    }

    JsonNode json() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("message", message)
                .put("refused", changesId.isPresent())
                .put(
                        "link",
                        link.filter(address -> address.matches("https?://.*")).orElse(null));
        json.set(
                "kinds",
                Cards.lines(obstacles.stream()
                        .map(obstacle -> name(obstacle.kind()))
                        .toList()));
        json.set(
                "remedies",
                Cards.lines(obstacles.stream()
                        .flatMap(obstacle -> obstacle.remedies().stream())
                        .map(FrontEnds::name)
                        .toList()));
        return json.set(
                "excludable",
                Cards.lines(obstacles.stream()
                        .filter(obstacle -> obstacle.remedies().contains(Remedy.EXCLUDE_PATHS))
                        .flatMap(obstacle -> obstacle.paths().stream())
                        .toList()));
    }

    private static String describe(Obstacle obstacle) {
        return ForPage.prose(obstacle.message())
                + ForPage.line(obstacle.paths().isEmpty() ? "" : ": " + String.join(", ", obstacle.paths()));
    }
}
