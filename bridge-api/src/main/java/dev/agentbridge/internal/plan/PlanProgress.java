package dev.agentbridge.internal.plan;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.submission.RequestKeys;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What is known of each step of a valid plan, and the requests that follow from that. Not thread-safe. */
final class PlanProgress {
    /** No step of a plan can have this id. */
    private static final String JOIN = "(join)";

    private record Status(String name, List<Step> steps, Optional<Step> join, Optional<Task> result)
            implements PlanStatus {}

    private final Plan plan;
    private final Map<String, Plan.Step> steps = new LinkedHashMap<>();
    private final Map<String, StepStatus> known = new HashMap<>();
    private final String lastId;

    PlanProgress(Plan plan) {
        this.plan = plan;
        plan.steps().forEach(step -> steps.put(step.id(), step));
        Set<String> followed =
                plan.steps().stream().flatMap(step -> step.after().stream()).collect(Collectors.toSet());
        List<Plan.Step> last = plan.steps().stream()
                .filter(step -> !followed.contains(step.id()))
                .toList();
        if (last.size() > 1) {
            steps.put(JOIN, joinOf(last));
        }
        this.lastId = last.size() > 1 ? JOIN : last.get(0).id();
    }

    static boolean isJoin(Plan.Step step) {
        return step.id().equals(JOIN);
    }

    /** A step of which nothing is known yet, and whose earlier steps are all done. */
    Optional<Plan.Step> nextReady() {
        return steps.values().stream()
                .filter(step -> !known.containsKey(step.id())
                        && step.after().stream().allMatch(id -> statusOf(id).isDone()))
                .findFirst();
    }

    void note(StepStatus status) {
        known.put(status.id(), status);
    }

    /** The request of a ready step. Its key changes with the request and with the work that it starts from, and with nothing else. */
    TaskRequest requestOf(Plan.Step step) {
        List<TaskRecord> earlier = step.after().stream()
                .distinct()
                .sorted()
                .flatMap(id -> statusOf(id).record().stream())
                .toList();
        TaskRequest.Builder request = step.request().toBuilder()
                .workspace(Platform.real(step.request().workspace()))
                .after(earlier.stream().map(TaskRecord::id).toList())
                .includeUncommitted(earlier.isEmpty() && step.request().includeUncommitted())
                .label("plan", plan.name())
                .label("step", step.id());
        if (isJoin(step)) {
            // With every step's owned paths, the result can still be applied after an export.
            request.agent(earlier.get(0).submittedProfile().name())
                    .owns(known.values().stream()
                            .filter(status -> !status.id().equals(JOIN))
                            .flatMap(status -> status.record().stream())
                            .flatMap(task -> task.request().owns().stream())
                            .filter(owned -> !owned.startsWith("!"))
                            .distinct()
                            .sorted()
                            .toList());
        }
        String digest = RequestKeys.digest(
                request.build(),
                earlier.stream()
                        .flatMap(task -> task.changes().frozenId().stream())
                        .toList());
        return request.key("plan/" + plan.name() + "/" + step.id() + "/" + digest.substring(0, 16))
                .build();
    }

    PlanStatus status() {
        // Each pass carries a stop one step further.
        for (boolean spread = true; spread; ) {
            List<Plan.Step> blocked = steps.values().stream()
                    .filter(step -> !known.containsKey(step.id())
                            && step.after().stream().anyMatch(id -> statusOf(id).stopsLaterSteps()))
                    .toList();
            blocked.forEach(step -> note(StepStatus.without(step.id(), PlanStatus.State.BLOCKED)));
            spread = !blocked.isEmpty();
        }
        return new Status(
                plan.name(),
                plan.steps().stream()
                        .<PlanStatus.Step>map(step -> statusOf(step.id()))
                        .toList(),
                Optional.of(lastId).filter(JOIN::equals).map(this::statusOf),
                Optional.of(statusOf(lastId)).filter(StepStatus::isDone).flatMap(StepStatus::task));
    }

    private StepStatus statusOf(String id) {
        return known.getOrDefault(id, StepStatus.without(id, PlanStatus.State.PENDING));
    }

    private Plan.Step joinOf(List<Plan.Step> last) {
        List<Optional<String>> commands =
                last.stream().map(step -> step.request().verify()).distinct().toList();
        TaskRequest request = TaskRequest.builder("Merge the steps of the plan " + plan.name())
                .workspace(last.get(0).request().workspace())
                .verify(plan.verify()
                        .or(() -> commands.size() == 1 ? commands.get(0) : Optional.empty())
                        .orElse(null))
                .repair(0)
                // The joined changes have the concerns of every step, so one step cannot accept them for the rest.
                .accept(Stream.of(Concern.Kind.values())
                        .filter(kind -> plan.steps().stream()
                                .allMatch(step -> step.request().accept().contains(kind)))
                        .collect(Collectors.toSet()))
                .build();
        return new Plan.Step(JOIN, request, last.stream().map(Plan.Step::id).toList());
    }
}
