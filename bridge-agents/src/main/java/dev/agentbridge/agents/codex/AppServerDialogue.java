package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.JsonRpcDialogue;
import dev.agentbridge.agents.internal.ProviderErrors;
import dev.agentbridge.agents.internal.Recent;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;

/** One turn with {@code codex app-server}, which holds a request until it is answered. */
final class AppServerDialogue extends JsonRpcDialogue {
    private static final int LONGEST_DIFF = 160 * 1024;

    private record Patch(Refusal call, String diff) {}

    private final RunContext run;
    private final Sandbox sandbox;
    private final String prompt;
    private final AgentResult.Builder result = AgentResult.builder();
    private final Items items;
    private final Recent<Patch> patches = new Recent<>();
    private final Recent<Runnable> withdrawals = new Recent<>();
    private final Recent<Boolean> asked = new Recent<>();
    private String thread = "";

    private AppServerDialogue(AgentChannel channel, RunContext run, Sandbox sandbox, String prompt) {
        super(channel);
        this.run = run;
        this.sandbox = sandbox;
        this.prompt = prompt;
        this.items = new Items(result, channel::emit, sandbox.signs());
    }

    static OutputParser start(AgentChannel channel, RunContext run, Sandbox sandbox, String prompt) {
        AppServerDialogue dialogue = new AppServerDialogue(channel, run, sandbox, prompt);
        dialogue.request(
                "initialize",
                Json.object()
                        .set(
                                "clientInfo",
                                Json.object().put("name", "agent-bridge").put("version", "1")),
                server -> dialogue.openThread());
        return dialogue;
    }

    @Override
    public AgentResult result() {
        return result.build();
    }

    private void openThread() {
        announce("initialized");
        ObjectNode params = Json.object()
                .put("cwd", run.directory().toString())
                .put("sandbox", sandbox.mode())
                .put("approvalPolicy", "on-request")
                .put("approvalsReviewer", "user");
        run.model().ifPresent(model -> params.put("model", model));
        run.conversationId().ifPresent(earlier -> params.put("threadId", earlier));
        request(run.conversationId().isPresent() ? "thread/resume" : "thread/start", params, this::startTurn);
    }

    private void startTurn(JsonNode opened) {
        thread = opened.path("thread").path("id").asText();
        result.conversationId(thread);
        ObjectNode params = Json.object().put("threadId", thread);
        params.putArray("input").addObject().put("type", "text").put("text", prompt);
        request("turn/start", params, turn -> {});
    }

    @Override
    protected void onError(JsonNode error) {
        result.failure(ProviderErrors.classify(error.path("message").asText(), 0));
    }

    @Override
    protected void onNotification(String method, JsonNode params) {
        JsonNode item = params.path("item");
        // Sub-agents have threads of their own, whose words and endings are not this turn's.
        boolean ours = params.path("threadId").asText(thread).equals(thread);
        switch (method) {
            case "item/started" -> {
                items.started(item);
                if (item.has("changes")) {
                    patches.put(
                            item.path("id").asText(),
                            new Patch(Items.call(item), Texts.bounded(diff(item), LONGEST_DIFF)));
                }
            }
            case "item/completed" -> {
                if (ours || !item.has("text")) {
                    items.completed(item, asked.remove(item.path("id").asText()).isEmpty());
                }
            }
            case "serverRequest/resolved" ->
                withdrawals.remove(params.path("requestId").asText()).ifPresent(Runnable::run);
            case "error" ->
                channel.emit(new TaskEvent.Warning(
                        params.path("error").path("message").asText()));
            case "thread/tokenUsage/updated" -> {
                JsonNode total = params.path("tokenUsage").path("total");
                if (ours) {
                    Usage usage = Usage.of(
                                    total.path("inputTokens").asLong(),
                                    total.path("outputTokens").asLong())
                            .minus(run.earlierUsage());
                    result.usage(usage);
                    channel.emit(new TaskEvent.UsageReport(usage));
                }
            }
            case "turn/completed" -> {
                if (ours) {
                    finish(params.path("turn"));
                }
            }
            default -> {}
        }
    }

    @Override
    protected boolean onRequest(JsonNode id, String method, JsonNode params) {
        String item = params.path("itemId").asText();
        switch (method) {
            case "item/commandExecution/requestApproval" -> {
                String command = params.path("command").asText();
                String detail = command + "\n(in " + params.path("cwd").asText() + ")" + reason(params);
                hold(
                        id,
                        item,
                        Refusal.of(Refusal.COMMAND, SandboxSigns.unwrap(command)),
                        detail,
                        "this one command, wholly outside the sandbox: it can write anywhere and use the network");
            }
            case "item/fileChange/requestApproval" ->
                patches.remove(item)
                        .ifPresentOrElse(
                                patch -> hold(
                                        id,
                                        item,
                                        patch.call(),
                                        patch.diff() + reason(params),
                                        "this one patch, outside the sandbox"),
                                () -> refuseUnseen(
                                        id,
                                        Refusal.of(Refusal.EDIT, ""),
                                        Json.object().put("decision", "decline")));
            case "item/permissions/requestApproval" ->
                refuseUnseen(
                        id,
                        Refusal.of(Refusal.TOOL, "request_permissions"),
                        Json.object().put("scope", "turn").set("permissions", Json.object()));
            case "mcpServer/elicitation/request" ->
                refuseUnseen(
                        id,
                        Refusal.of(
                                Refusal.TOOL,
                                Texts.bounded(params.path("serverName").asText())),
                        Json.object().put("action", "decline"));
            default -> {
                return false;
            }
        }
        return true;
    }

    private void hold(JsonNode id, String item, Refusal call, String detail, String exposes) {
        asked.put(item, true);
        GrantOption once = GrantOption.of(Grant.ONCE, exposes).withWide(true);
        withdrawals.put(
                id.asText(),
                channel.hold(
                        call,
                        detail,
                        once,
                        allowed -> respond(id, Json.object().put("decision", allowed ? "accept" : "decline"))));
    }

    /** Declines what cannot be shown, or would last longer than one call. */
    private void refuseUnseen(JsonNode id, Refusal refusal, JsonNode answer) {
        items.refuse(refusal);
        respond(id, answer);
    }

    private void finish(JsonNode turn) {
        String status = turn.path("status").asText();
        result.finished(status.equals("completed"));
        if (status.equals("failed")) {
            JsonNode error = turn.path("error");
            result.failure(ProviderErrors.classify(
                    error.path("message").asText(),
                    error.path("codexErrorInfo").asText().equals("usageLimitExceeded") ? 429 : 0));
        }
        hangUp();
    }

    private static String diff(JsonNode item) {
        return item.path("changes")
                .valueStream()
                .map(change -> {
                    String moved = Json.text(change.path("kind"), "move_path", "movePath");
                    return change.path("kind").path("type").asText() + " "
                            + change.path("path").asText() + (moved.isEmpty() ? "" : " -> " + moved) + "\n"
                            + change.path("diff").asText();
                })
                .collect(joining("\n"));
    }

    private static String reason(JsonNode params) {
        String reason = Json.text(params, "reason");
        return reason.isEmpty() ? "" : "\nThe agent says: " + reason;
    }
}
