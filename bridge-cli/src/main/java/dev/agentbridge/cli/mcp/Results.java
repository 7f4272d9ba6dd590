package dev.agentbridge.cli.mcp;

import static dev.agentbridge.cli.FrontEnds.name;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.cli.FrontEnds;
import dev.agentbridge.model.AgentStatus;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.Verdict;
import dev.agentbridge.model.Verification;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a client is told. {@link Task#toJson()} is for the owner: it lists the grants on offer, which an agent could learn
 * to steer towards. So each field here is chosen by name.
 */
final class Results {
    private Results() {}

    static JsonNode agents(List<AgentStatus> agents) {
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        agents.forEach(agent -> json.addObject()
                .put("name", agent.name())
                .put("type", agent.type())
                .put("problem", agent.problem().map(SafeText::line).orElse(null)));
        return json;
    }

    static JsonNode task(Task task) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("id", task.id())
                .put("agent", task.agent())
                .put("status", name(task.status()))
                .put("finished", task.status().isFinished())
                .put("verdict", task.verdict().map(FrontEnds::name).orElse(null))
                .put(
                        "failure",
                        task.failure()
                                .map(failure -> name(failure.cause()) + ": " + SafeText.prose(failure.message()))
                                .orElse(null))
                .put("response", task.response().map(SafeText::prose).orElse(null))
                .put("needs_owner", task.needsDecision() || task.verdict().equals(Optional.of(Verdict.NEEDS_REVIEW)))
                .put("rerun_id", task.approval().flatMap(Approval::rerunId).orElse(null));
        ArrayNode refusals = json.putArray("refusals");
        task.refusals().forEach(refusal -> refusals.add(SafeText.line(refusal.toString())));
        ArrayNode changes = json.putArray("changes");
        task.changes().forEach(change -> changes.add(name(change.kind()) + " " + SafeText.line(change.path())));
        task.outOfScope().stream().map(SafeText::line).forEach(json.putArray("out_of_scope")::add);
        task.concerns().stream()
                .map(concern -> SafeText.line(concern.message()))
                .forEach(json.putArray("concerns")::add);
        task.conflicts().stream().map(SafeText::line).forEach(json.putArray("conflicts")::add);
        json.put(
                "repairs",
                task.attempts().stream().mapToInt(Attempt::repairRound).max().orElse(0));
        json.set("verify", task.verification().map(Results::verification).orElse(null));
        return json.set("answer", task.answer(JsonNode.class).orElse(null));
    }

    private static JsonNode verification(Verification result) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("passed", result.passed())
                .put("output", SafeText.prose(result.excerpt()));
    }

    static JsonNode plan(PlanStatus status, boolean finished) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("name", status.name())
                .put("finished", finished)
                .put("result_id", status.result().map(Task::id).orElse(null));
        ArrayNode steps = json.putArray("steps");
        Stream.concat(status.steps().stream(), status.join().stream())
                .forEach(step -> steps.addObject()
                        .put("id", step.id())
                        .put("state", name(step.state()))
                        .put(
                                "error",
                                step.error()
                                        .map(error -> SafeText.line(error.getMessage()))
                                        .orElse(null))
                        .set("task", step.task().map(Results::task).orElse(null)));
        return json;
    }
}
