package dev.agentbridge.cli.mcp;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.server.McpServerFeatures.SyncToolSpecification;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import io.modelcontextprotocol.spec.McpSchema.ToolAnnotations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * All that a client can do. It cannot read the queue, approve, grant, accept a concern or apply. Nor can it choose a verify command, the
 * owned paths or to work in place, since each of those is a permission. It sees only the tasks that it started, and
 * their re-runs. Thread-safe.
 */
final class Tools {
    private static final ToolAnnotations LOOKS =
            ToolAnnotations.builder().readOnlyHint(true).build();
    private static final ToolAnnotations ACTS =
            ToolAnnotations.builder().readOnlyHint(false).build();
    private static final ObjectMapper JSON = new ObjectMapper();

    private final AgentBridge bridge;
    private final PlanRuns plans;
    private final AllowedWorkspaces workspaces;
    private final Set<String> started = ConcurrentHashMap.newKeySet();
    private final Set<String> reruns = ConcurrentHashMap.newKeySet();

    Tools(AgentBridge bridge, AllowedWorkspaces workspaces) {
        this.bridge = bridge;
        this.plans = new PlanRuns(bridge.plans());
        this.workspaces = workspaces;
    }

    List<SyncToolSpecification> all() {
        return List.of(
                tool(
                        "list_agents",
                        LOOKS,
                        Arguments.NO_ARGUMENTS,
                        "Lists the agents, and why any of them cannot be used.",
                        arguments -> Results.agents(bridge.agents())),
                tool(
                        "delegate",
                        ACTS,
                        Arguments.REQUEST,
                        "Starts a task and returns at once. It may work in " + workspaces + ".",
                        this::delegate),
                tool(
                        "follow_up",
                        ACTS,
                        Arguments.FOLLOW_UP,
                        "Starts a task from the changes of a finished one, and returns at once. Its agent is told the earlier task, the answer and the verify result.",
                        this::followUp),
                tool(
                        "run_plan",
                        ACTS,
                        Arguments.PLAN,
                        "Runs steps side by side as their dependencies allow, and waits a while. Call it again with the same plan while \"finished\" is false, and after the owner has approved a step: it does only what is left or has changed.",
                        this::runPlan),
                tool(
                        "wait",
                        LOOKS,
                        Arguments.WAIT,
                        "Waits for a task's result. Call it again while \"finished\" is false.",
                        this::await),
                tool(
                        "read_result",
                        LOOKS,
                        Arguments.TASK_ID,
                        "Reads a task as it is now.",
                        arguments -> report(bridge.tasks().get(readable(arguments)))),
                tool(
                        "cancel",
                        ACTS,
                        Arguments.TASK_ID,
                        "Stops a task that you started. Its work is kept.",
                        this::cancel));
    }

    private JsonNode delegate(JsonNode arguments) {
        return start(request(arguments)
                .workspace(workspaces.resolve(arguments.path("workspace").asText()))
                .build());
    }

    /** The new task works where the earlier one did, by default on the same agent, and gets none of its grants. */
    private JsonNode followUp(JsonNode arguments) {
        Task earlier = bridge.tasks().get(readable(arguments));
        return start(request(arguments)
                .agent(arguments.path("agent").asText(earlier.agent()))
                .from(earlier.id())
                .continuing(arguments.path("continue").asBoolean())
                .build());
    }

    private JsonNode start(TaskRequest request) {
        String id = bridge.tasks().submit(request).id();
        started.add(id);
        return report(bridge.tasks().get(id));
    }

    private JsonNode runPlan(JsonNode arguments) throws InterruptedException {
        Path workspace = workspaces.resolve(arguments.path("workspace").asText());
        // The prefix keeps a client from reaching the tasks of the owner's own plans.
        Plan.Builder plan = Plan.builder("mcp." + arguments.path("name").asText());
        arguments
                .path("steps")
                .forEach(step -> plan.step(
                        step.path("id").asText(),
                        request(step).workspace(workspace).build(),
                        step.path("after").valueStream().map(JsonNode::asText).toArray(String[]::new)));
        PlanRuns.Progress progress = plans.advance(
                plan.build(), Duration.ofSeconds(arguments.path("seconds").asInt(Arguments.LONGEST_WAIT_SECONDS)));
        progress.status().steps().stream()
                .flatMap(step -> step.task().stream())
                .forEach(task -> (task.retryOf().isEmpty() ? started : reruns).add(task.id()));
        return Results.plan(progress.status(), progress.finished());
    }

    private static TaskRequest.Builder request(JsonNode arguments) {
        return TaskRequest.builder(arguments.path("task").asText())
                .agent(arguments.path("agent").textValue())
                .repair(arguments.has("repair") ? arguments.get("repair").asInt() : null)
                .schema(arguments.has("schema") ? arguments.get("schema").toString() : null)
                .context(arguments.path("context").asText())
                .criteria(arguments
                        .path("criteria")
                        .valueStream()
                        .map(JsonNode::asText)
                        .toList())
                .includeUncommitted(arguments.path("include_uncommitted").asBoolean());
    }

    private JsonNode await(JsonNode arguments) throws InterruptedException {
        Duration wait = Duration.ofSeconds(arguments.path("seconds").asInt(Arguments.LONGEST_WAIT_SECONDS));
        return report(bridge.tasks().await(readable(arguments), wait));
    }

    private JsonNode cancel(JsonNode arguments) throws InterruptedException {
        return report(bridge.tasks().cancel(ownId(arguments)));
    }

    private JsonNode report(Task task) {
        task.approval().flatMap(Approval::rerunId).ifPresent(reruns::add);
        return Results.task(task);
    }

    private String readable(JsonNode arguments) {
        String id = arguments.path("id").asText();
        return reruns.contains(id) ? id : ownId(arguments);
    }

    private String ownId(JsonNode arguments) {
        String id = arguments.path("id").asText();
        if (!started.contains(id)) {
            throw new BridgeException(
                    BridgeException.Code.UNKNOWN_TASK,
                    "you started no such task; give the whole id that delegate returned");
        }
        return id;
    }

    private static SyncToolSpecification tool(
            String name, ToolAnnotations annotations, String schema, String description, Handler handler) {
        Tool tool = Tool.builder(name, McpJsonDefaults.getMapper(), schema)
                .description(description)
                .annotations(annotations)
                .build();
        return new SyncToolSpecification(tool, (exchange, call) -> {
            try {
                JsonNode arguments = JSON.valueToTree(requireNonNullElse(call.arguments(), Map.of()));
                return result(handler.handle(arguments).toString(), false);
            } catch (BridgeException e) {
                return result(SafeText.line(e.getMessage()), true);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return result("the call was interrupted; read the task to see where it stands", true);
            }
        });
    }

    private static CallToolResult result(String text, boolean isError) {
        return CallToolResult.builder().addTextContent(text).isError(isError).build();
    }

    /** Gets arguments that the MCP library has checked against the tool's schema. */
    private interface Handler {
        JsonNode handle(JsonNode arguments) throws InterruptedException;
    }
}
