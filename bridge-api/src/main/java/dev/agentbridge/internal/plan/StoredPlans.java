package dev.agentbridge.internal.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.request.RequestJson;
import dev.agentbridge.internal.store.Format;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.submission.RequestKeys;
import dev.agentbridge.internal.support.Digests;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Plan;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Each plan as it was last run, since its tasks alone say nothing of the steps that have not begun. Thread-safe. */
public record StoredPlans(StateDirectory state, RequestKeys keys, ProblemReporter problems) {

    void store(Plan plan) {
        ObjectNode json = Json.object()
                .put("format", Format.CURRENT)
                .put("name", plan.name())
                .put("verify", plan.verify().orElse(null));
        json.set("steps", Json.array(plan.steps(), StoredPlans::step));
        Disk.store(fileOf(plan), Json.write(json));
    }

    public void forget(Plan plan) {
        plan.steps().stream().findFirst().ifPresent(any -> Disk.delete(fileOf(plan)));
    }

    /** By name. One that cannot be read is reported, and left out. */
    public List<Plan> all() {
        return Disk.names(state.plans()).stream()
                .filter(name -> name.matches("\\p{XDigit}+\\.json"))
                .flatMap(name -> read(state.plans().resolve(name)).stream())
                .sorted(Comparator.comparing(Plan::name))
                .toList();
    }

    /** Forgets the plans whose first steps have all been pruned. */
    public void sweep() {
        for (Plan plan : all()) {
            PlanProgress progress = new PlanProgress(plan);
            if (plan.steps().stream()
                    .filter(step -> step.after().isEmpty())
                    .allMatch(step -> keys.latest(progress.requestOf(step)).isEmpty())) {
                Disk.delete(fileOf(plan));
            }
        }
    }

    private Optional<Plan> read(Path file) {
        try {
            return Disk.read(file).map(text -> plan(Format.parse(file.toString(), text)));
        } catch (RuntimeException e) {
            problems.report(
                    e instanceof BridgeException known ? known : Format.damaged(file.toString(), "it is not a plan"));
            return Optional.empty();
        }
    }

    private static Plan plan(JsonNode json) {
        Plan.Builder plan = Plan.builder(json.required("name").asText())
                .verify(json.path("verify").textValue());

        json.path("steps")
                .forEach(step -> plan.step(
                        step.required("id").asText(),
                        RequestJson.read(step.required("request")),
                        Json.texts(step.path("after")).toArray(String[]::new)));
        return Optional.of(plan.build()).filter(read -> !read.steps().isEmpty()).orElseThrow();
    }

    /** The workspace is made absolute, since another process has another working directory. */
    private static JsonNode step(Plan.Step step) {
        ObjectNode json = Json.object().put("id", step.id());
        json.set("after", Json.array(step.after()));
        return json.set(
                "request",
                RequestJson.stored(
                        step.request().toBuilder().workspace(workspaceOf(step)).build()));
    }

    private Path fileOf(Plan plan) {
        return state.plans().resolve(Digests.of(workspaceOf(plan.steps().get(0)) + "\0" + plan.name()) + ".json");
    }

    private static Path workspaceOf(Plan.Step step) {
        return Platform.real(step.request().workspace());
    }
}
