package dev.agentbridge.cli.review;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.TaskManager;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskStatus;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses the tasks that the page shows, and the section of each. Thread-safe. */
final class Board {
    private static final int MOST_SETTLED = 50;

    private final TaskManager tasks;
    private final LiveEvents events;
    private final ChangeDecisions changes;

    /** The tasks that were open at some look, latest last. One that is decided stays on the page, however old it is. */
    private final Set<String> seenOpen = new LinkedHashSet<>();

    Board(TaskManager tasks, LiveEvents events, ChangeDecisions changes) {
        this.changes = changes;
        this.tasks = tasks;
        this.events = events;
    }

    /** The open tasks, those that were decided lately or that the owner has followed a link to, and the newest settled ones. */
    synchronized JsonNode cards(Optional<String> linked) {
        List<Task> open = tasks.list(TaskQuery.all().stillOpen());
        open.stream().map(Task::id).forEach(id -> {
            seenOpen.remove(id);
            seenOpen.add(id);
        });
        seenOpen.stream()
                .limit(Math.max(0, seenOpen.size() - open.size() - MOST_SETTLED))
                .toList()
                .forEach(seenOpen::remove);
        Map<String, Task> shown = new HashMap<>();
        open.forEach(task -> shown.put(task.id(), task));
        Stream.concat(seenOpen.stream(), linked.stream())
                .filter(id -> !shown.containsKey(id))
                .flatMap(id -> tasks.find(id).stream())
                .toList()
                .forEach(task -> shown.put(task.id(), task));
        tasks.list(TaskQuery.all().limitedTo(open.size() + MOST_SETTLED))
                .forEach(task -> shown.putIfAbsent(task.id(), task));

        List<Task> newestFirst = shown.values().stream()
                .sorted(Comparator.comparing(Task::createdAt)
                        .thenComparing(Task::id)
                        .reversed())
                .toList();
        Map<String, String> successors = successors(newestFirst);
        ArrayNode cards = JsonNodeFactory.instance.arrayNode();
        for (Task task : newestFirst) {
            // A re-run that is too old to be shown is taken to have replaced its task.
            Optional<String> replacedBy = Optional.ofNullable(successors.get(task.id()))
                    .or(() -> task.approval().flatMap(Approval::rerunId).filter(rerun -> !shown.containsKey(rerun)));
            cards.add(Cards.card(task, replacedBy)
                    .put("section", section(task, replacedBy.isPresent()))
                    .<ObjectNode>set(
                            "outcome",
                            changes.lastOutcome(task).map(Outcome::json).orElse(null))
                    .set("events", Cards.lines(events.latest(task))));
        }
        return cards;
    }

    /** For each task, the newest re-run, follow-up or later step of a plan that is under way, has succeeded, or was itself applied or built on. */
    private static Map<String, String> successors(List<Task> newestFirst) {
        Map<String, String> successors = new HashMap<>();
        for (Task task : newestFirst) {
            boolean succeeded = task.status() == TaskStatus.COMPLETED
                    && !task.hasFailedChecks()
                    && task.discardedAt().isEmpty();
            boolean isTakenUp =
                    task.appliedAt().isPresent() || !task.appliedPaths().isEmpty() || successors.containsKey(task.id());
            if (succeeded || isTakenUp || !task.status().isFinished()) {
                Stream.of(task.retryOf().stream(), task.request().from().stream(), task.request().after().stream())
                        .flatMap(ids -> ids)
                        .forEach(earlier -> successors.putIfAbsent(earlier, task.id()));
            }
        }
        return successors;
    }

    private static String section(Task task, boolean isReplaced) {
        if (task.needsDecision()) {
            return "pending";
        }
        if (!task.status().isFinished()) {
            return "running";
        }
        return task.hasUnappliedWork() && !task.changes().isEmpty() && !isReplaced ? "changes" : "settled";
    }
}
