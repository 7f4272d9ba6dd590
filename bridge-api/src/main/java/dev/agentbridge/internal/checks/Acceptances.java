package dev.agentbridge.internal.checks;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.Review;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Decision;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Stores and logs the owner's acceptance of concerns. Thread-safe. */
public record Acceptances(TaskRecords records) {
    /** What the log says of an acceptance that the request or the settings gave. */
    public static final String BEFOREHAND = ", beforehand";

    /** The line for the decision log, if any of a review's open concerns is of these kinds. */
    public Optional<DecisionRecord> of(TaskRecord task, Review review, Set<Concern.Kind> kinds, String when) {
        List<Concern> taken = task.changes().open(review).stream()
                .filter(concern -> kinds.contains(concern.kind()))
                .toList();
        return taken.isEmpty()
                ? Optional.empty()
                : Optional.of(records.decision(Decision.Action.ACCEPT, task.id())
                        .noting(taken.stream()
                                .map(concern -> Json.name(concern.kind()) + when + ": " + concern.message())
                                .collect(joining("; "))));
    }

    /** Accepts those of the task's stored concerns that are of these kinds. The caller holds the task's lock. */
    public TaskRecord accept(TaskRecord task, Set<Concern.Kind> kinds, String when) {
        return of(task, task.changes().review(), kinds, when)
                .map(decision -> records.update(task.id(), now -> mark(now, kinds), decision))
                .orElse(task);
    }

    /** Only a concern that is there can be accepted, so that no later one slips through. */
    public static void mark(TaskRecord task, Set<Concern.Kind> kinds) {
        task.changes()
                .accept(task.changes().review().kinds().stream()
                        .filter(kinds::contains)
                        .collect(toSet()));
    }
}
