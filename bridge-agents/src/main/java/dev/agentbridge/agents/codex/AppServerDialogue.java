package dev.agentbridge.agents.codex;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.JsonRpcDialogue;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One turn with {@code codex app-server}, which holds a request until it is answered. */
final class AppServerDialogue extends JsonRpcDialogue {
    private static final String CREDENTIALS_STORE = "cli_auth_credentials_store";
    private static final String IN_MEMORY = "ephemeral";
    private static final int MOST_THREADS = 1000;
    /**
     * Warnings to drop, since every run would have them: codex falls back to its bundled bubblewrap, and the bridge
     * marks the repository as untrusted on purpose.
     */
    private static final List<String> EXPECTED_WARNINGS = List.of("bundled bubblewrap", "trusted");

    private final RunContext run;
    private final SandboxConfig sandbox;
    private final String prompt;
    private final ThreadItemReader items;
    private final ServerRequests requests;
    private final Map<String, Usage> usageByThread = new HashMap<>();
    private @Nullable JsonNode retriedError;
    private String thread = "";
    private String turnId = "";

    private AppServerDialogue(AgentChannel channel, RunContext run, SandboxConfig sandbox, String prompt) {
        super(channel);
        this.run = run;
        this.sandbox = sandbox;
        this.prompt = prompt;
        this.items = new ThreadItemReader(result, channel::emit, sandbox.denialDetector());
        this.requests = new ServerRequests(
                channel, items, run.isolation() != Isolation.NONE && !run.isSandboxed(), this::respond, this::advise);
    }

    /** The overrides that keep a sign-in with the run's key out of the owner's files and keyring. */
    static List<String> signInOverrides(RunContext run) {
        return apiKey(run).isPresent() ? List.of("-c", CREDENTIALS_STORE + "=\"" + IN_MEMORY + "\"") : List.of();
    }

    static OutputParser start(AgentChannel channel, RunContext run, SandboxConfig sandbox, String prompt) {
        AppServerDialogue dialogue = new AppServerDialogue(channel, run, sandbox, prompt);
        dialogue.request("initialize", introduction(), server -> dialogue.begin());
        return dialogue;
    }

    @Override
    public AgentResult result() {
        return result.build();
    }

    private static Optional<String> apiKey(RunContext run) {
        return Optional.ofNullable(run.environment().get("CODEX_API_KEY"))
                .map(String::strip)
                .filter(key -> !key.isEmpty())
                .map(key -> run.isSandboxed() ? KeyRelay.PLACEHOLDER : key);
    }

    private void begin() {
        sendNotification("initialized");
        apiKey(run)
                .ifPresentOrElse(
                        key -> request("config/read", Json.object(), read -> signIn(key, read.path("config"))),
                        this::openThread);
    }

    /**
     * Signs in with the API key, since the server, unlike {@code exec}, does not read it from the environment. Managed
     * settings can outrank our override, so this first checks that the key will not be stored.
     */
    private void signIn(String key, JsonNode settings) {
        if (!settings.path(CREDENTIALS_STORE).asText().equals(IN_MEMORY)) {
            fail(
                    Failure.Cause.AUTH,
                    "codex would store CODEX_API_KEY, since its settings fix " + CREDENTIALS_STORE
                            + "; unset the key or do not wait for approval");
            return;
        }
        request(
                "account/login/start",
                Json.object().put("type", "apiKey").put("apiKey", key),
                account -> openThread(),
                error -> fail(Failure.Cause.AUTH, "codex did not take CODEX_API_KEY: " + Json.text(error, "message")));
    }

    private void openThread() {
        ObjectNode params = Json.object()
                .put("cwd", run.directory().toString())
                .put("approvalPolicy", "on-request")
                .put("approvalsReviewer", "user");
        sandbox.mode().ifPresent(mode -> params.put("sandbox", mode));
        run.model().ifPresent(model -> params.put("model", model));
        run.conversationId().ifPresent(earlier -> params.put("threadId", earlier));
        request(run.conversationId().isPresent() ? "thread/resume" : "thread/start", params, this::startTurn);
    }

    private void startTurn(JsonNode opened) {
        thread = opened.path("thread").path("id").asText();
        result.conversationId(thread);
        ObjectNode params = Json.object().put("threadId", thread);
        params.putArray("input").addObject().put("type", "text").put("text", prompt);
        run.effort().ifPresent(effort -> params.put("effort", effort));
        StrictSchema.of(run).ifPresent(schema -> params.set("outputSchema", schema));
        request(
                "turn/start",
                params,
                started -> turnId = started.path("turn").path("id").asText());
    }

    /** A decision carries no text, so the reason goes into the running turn as a message. The turn goes on if codex will not take it. */
    private void advise(String advice) {
        ObjectNode params = Json.object().put("threadId", thread).put("expectedTurnId", turnId);
        params.putArray("input").addObject().put("type", "text").put("text", advice);
        request(
                "turn/steer",
                params,
                taken -> {},
                error -> items.warn("codex was not told why a call was refused: " + Json.text(error, "message")));
    }

    @Override
    protected void onError(JsonNode error) {
        TurnErrors.report(result, error);
    }

    @Override
    protected void onNotification(String method, JsonNode params) {
        JsonNode item = params.path("item");
        // Sub-agents run in threads of their own. Their messages and turn endings must not be taken for the main
        // thread's.
        boolean ours = params.path("threadId").asText(thread).equals(thread);
        if (ours && method.startsWith("item/")) {
            retriedError = null;
        }
        switch (method) {
            case "item/started" -> {
                items.started(item);
                requests.started(item);
            }
            case "item/completed" -> {
                if (ours || !item.has("text")) {
                    items.completed(item, !requests.completed(item));
                }
            }
            case "serverRequest/resolved" -> requests.withdraw(params.path("requestId"));
            case "error" -> {
                retriedError = ours ? params.path("error") : retriedError;
                items.warn(Json.text(params.path("error"), "message"));
            }
            case "warning", "guardianWarning" -> items.warn(Json.text(params, "message"));
            case "configWarning" -> {
                if (!Texts.containsAny(Json.text(params, "summary"), EXPECTED_WARNINGS)) {
                    items.warn((Json.text(params, "summary") + " " + Json.text(params, "details")).strip());
                }
            }
            case "mcpServer/startupStatus/updated" -> {
                if (params.path("status").asText().equals("failed")) {
                    items.warn("the MCP server " + Json.text(params, "name") + " did not start: "
                            + Json.text(params, "error"));
                }
            }
            case "model/rerouted" ->
                items.warn("codex used " + Json.text(params, "toModel") + " in place of "
                        + Json.text(params, "fromModel"));
            case "thread/tokenUsage/updated" ->
                recordUsage(
                        params.path("threadId").asText(thread),
                        params.path("tokenUsage").path("total"));
            case "turn/completed" -> {
                if (ours) {
                    finish(params.path("turn"));
                }
            }
            case "thread/closed" -> {
                if (ours) {
                    fail(Failure.Cause.AGENT_ERROR, "codex closed the thread before its turn ended");
                }
            }
            // The rest is progress, or concerns features that a task does not use.
            default -> {}
        }
    }

    @Override
    protected boolean onRequest(JsonNode id, String method, JsonNode params) {
        return requests.take(id, method, params);
    }

    @Override
    protected void onEnd() {
        if (!isOver() && retriedError != null) {
            TurnErrors.report(result, retriedError);
        }
    }

    private void recordUsage(String countedThread, JsonNode total) {
        String key = Texts.bounded(countedThread, 256);
        if (usageByThread.size() < MOST_THREADS || usageByThread.containsKey(key)) {
            usageByThread.put(
                    key,
                    Usage.of(
                            total.path("inputTokens").asLong(),
                            total.path("outputTokens").asLong()));
        }
        Usage usage =
                usageByThread.values().stream().reduce(Usage.NONE, Usage::plus).minus(run.earlierUsage());
        result.usage(usage);
        channel.emit(new TaskEvent.UsageReport(usage));
    }

    private void finish(JsonNode turn) {
        String status = turn.path("status").asText();
        result.finished(status.equals("completed"));
        if (status.equals("failed") || turn.hasNonNull("error")) {
            TurnErrors.report(result, turn.path("error"));
        } else if (status.equals("interrupted") && retriedError != null) {
            TurnErrors.report(result, retriedError);
        } else if (!status.equals("completed") && !status.equals("interrupted")) {
            result.failure(new Failure(
                    Failure.Cause.AGENT_ERROR,
                    "codex ended its turn in a way that is not understood: " + Texts.bounded(status, 256)));
        }
        endDialogue();
    }
}
