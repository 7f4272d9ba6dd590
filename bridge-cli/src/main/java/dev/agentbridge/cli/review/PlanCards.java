package dev.agentbridge.cli.review;

import static dev.agentbridge.cli.FrontEnds.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.Plans;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.SafeText.ForPage;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** The unfinished plans, in the states that {@code plan --dry-run} prints, and a way to run what is left of one. Thread-safe. */
final class PlanCards {
    private final Plans plans;
    private final Executor threads;
    private final Set<String> running = ConcurrentHashMap.newKeySet();

    /** Why a run from this page could not start a step. No task records that. */
    private final Map<String, String> problems = new ConcurrentHashMap<>();

    PlanCards(Plans plans, Executor threads) {
        this.plans = plans;
        this.threads = threads;
    }

    JsonNode cards() {
        ArrayNode cards = JsonNodeFactory.instance.arrayNode();
        for (Plan plan : plans.list()) {
            statusOf(plan).filter(PlanCards::isUnfinished).ifPresent(status -> cards.add(card(plan, status)));
        }
        return cards;
    }

    String run(String id) {
        Plan plan = plans.list().stream()
                .filter(known -> idOf(known).equals(id))
                .findFirst()
                .orElseThrow(
                        () -> new Rejection(409, "Nothing was started, since the plan has changed. Look at it again."));
        if (!running.add(id)) {
            throw new Rejection(409, "The plan is running already.");
        }
        problems.remove(id);
        threads.execute(() -> runToEnd(id, plan));
        return "Started what is left of the plan “" + ForPage.line(plan.name()) + "”.";
    }

    private void runToEnd(String id, Plan plan) {
        try {
            problems.put(
                    id,
                    steps(plans.run(plan))
                            .flatMap(step -> step.error().map(error -> step.id() + ": " + error.getMessage()).stream())
                            .collect(joining("\n")));
        } catch (BridgeException e) {
            problems.put(id, e.getMessage());
        } catch (InterruptedException | IllegalStateException closing) {
            // The server is stopping, and the steps under way have been canceled.
        } finally {
            running.remove(id);
        }
    }

    /** A plan whose agent or workspace is gone has no state, and cannot be run. Its tasks keep their own cards. */
    private Optional<PlanStatus> statusOf(Plan plan) {
        try {
            return Optional.of(plans.status(plan));
        } catch (BridgeException noLongerValid) {
            return Optional.empty();
        }
    }

    /** Discarding all that it has done is how an owner gives a plan up. */
    private static boolean isUnfinished(PlanStatus status) {
        return status.result()
                .map(all -> all.hasUnappliedWork() && !all.changes().isEmpty())
                .orElseGet(() -> steps(status)
                        .flatMap(step -> step.task().stream())
                        .anyMatch(task -> task.discardedAt().isEmpty()));
    }

    private JsonNode card(Plan plan, PlanStatus status) {
        String id = idOf(plan);
        ObjectNode card = JsonNodeFactory.instance
                .objectNode()
                .put("id", id)
                .put("name", ForPage.line(plan.name()))
                .put(
                        "workspace",
                        ForPage.line(plan.steps().get(0).request().workspace().toString()))
                .put("running", running.contains(id))
                .put("problem", ForPage.prose(problems.getOrDefault(id, "")))
                .put("result", status.result().map(Task::id).orElse(null));
        ArrayNode rows = card.putArray("steps");
        steps(status)
                .forEach(step -> rows.addObject()
                        .put("step", ForPage.line(step.id()))
                        .put("state", name(step.state()).replace('_', ' '))
                        .put("task", step.task().map(Task::id).orElse(null))
                        .put(
                                "title",
                                step.task()
                                        .map(task -> ForPage.line(task.title()))
                                        .orElse("")));
        return card;
    }

    private static Stream<PlanStatus.Step> steps(PlanStatus status) {
        return Stream.concat(status.steps().stream(), status.join().stream());
    }

    /** It differs once the plan has been run with other steps. */
    private static String idOf(Plan plan) {
        String steps = plan.steps().stream()
                .map(step -> List.of(
                                step.id(),
                                step.after(),
                                step.request().workspace(),
                                step.request().text(),
                                step.request().verify())
                        .toString())
                .collect(joining());
        return UUID.nameUUIDFromBytes((plan.name() + plan.verify() + steps).getBytes(UTF_8))
                .toString();
    }
}
