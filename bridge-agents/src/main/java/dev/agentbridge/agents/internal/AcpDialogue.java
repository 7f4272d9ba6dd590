package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One prompt over version 1 of the Agent Client Protocol. */
public final class AcpDialogue extends JsonRpcDialogue {
    private static final int VERSION = 1;
    private static final int AUTHENTICATION_REQUIRED = -32000;

    private final RunContext run;
    private final String prompt;
    private final AcpDialect dialect;
    private final AgentResult.Builder result = AgentResult.builder();
    private final Recent<AcpToolCall> calls = new Recent<>();
    private final Recent<Runnable> withdrawals = new Recent<>();
    private final StringBuilder saying = new StringBuilder();
    private Usage usage = Usage.NONE;
    private boolean prompted;

    private AcpDialogue(AgentChannel channel, RunContext run, String prompt, AcpDialect dialect) {
        super(channel);
        this.run = run;
        this.prompt = prompt;
        this.dialect = dialect;
    }

    /** Opens the dialogue, in the earlier session if there is one and the agent can resume it. */
    public static OutputParser start(
            AgentChannel channel, RunContext run, String prompt, @Nullable String earlierSession, AcpDialect dialect) {
        AcpDialogue dialogue = new AcpDialogue(channel, run, prompt, dialect);
        ObjectNode params = Json.object().put("protocolVersion", VERSION);
        params.putObject("clientInfo").put("name", "agent-bridge").put("version", "1");
        params.putObject("clientCapabilities")
                .put("terminal", false)
                .putObject("fs")
                .put("readTextFile", false)
                .put("writeTextFile", false);
        dialogue.request("initialize", params, agent -> dialogue.openSession(agent, earlierSession));
        return dialogue;
    }

    @Override
    public AgentResult result() {
        return (saying.isEmpty() ? result : result.build().toBuilder().answer(saying.toString())).build();
    }

    @Override
    protected void onStderr(Line line) {
        dialect.failureIn(line.text()).filter(failure -> !isOver()).ifPresent(failure -> {
            result.failure(failure);
            hangUp();
        });
    }

    private void openSession(JsonNode agent, @Nullable String earlier) {
        if (agent.path("protocolVersion").asInt(VERSION) != VERSION) {
            result.failure(new Failure(
                    Failure.Cause.UNAVAILABLE,
                    "the agent speaks version " + agent.path("protocolVersion").asInt()
                            + " of the protocol, and the bridge version " + VERSION));
            hangUp();
            return;
        }
        JsonNode abilities = agent.path("agentCapabilities");
        boolean resumes = abilities.path("sessionCapabilities").hasNonNull("resume");

        if (earlier != null && (resumes || abilities.path("loadSession").asBoolean())) {
            request(
                    resumes ? "session/resume" : "session/load",
                    session().put("sessionId", earlier),
                    opened -> chooseModel(earlier, opened),
                    unknown -> newSession());
        } else {
            newSession();
        }
    }

    private void newSession() {
        request(
                "session/new",
                session(),
                opened -> chooseModel(opened.path("sessionId").asText(), opened));
    }

    private ObjectNode session() {
        return Json.object().put("cwd", run.directory().toString()).set("mcpServers", Json.array());
    }

    private void chooseModel(String session, JsonNode opened) {
        result.conversationId(session);
        String model = run.model().orElse(null);
        JsonNode choice = opened.path("configOptions")
                .valueStream()
                .filter(option -> option.path("category").asText().equals("model"))
                .findFirst()
                .orElse(null);
        if (model != null && choice != null) {
            request(
                    "session/set_config_option",
                    Json.object()
                            .put("sessionId", session)
                            .put("configId", choice.path("id").asText())
                            .put("value", model),
                    chosen -> prompt(session));
            return;
        }
        if (model != null) {
            channel.emit(new TaskEvent.Warning("the agent offers no choice of model, so " + model + " was not used"));
        }
        prompt(session);
    }

    private void prompt(String session) {
        prompted = true;
        ObjectNode params = Json.object().put("sessionId", session);
        params.putArray("prompt").addObject().put("type", "text").put("text", prompt);
        request("session/prompt", params, this::finish);
    }

    private void finish(JsonNode ending) {
        String reason = ending.path("stopReason").asText();
        // After a rejected call some agents end the turn with nothing but the words that came before it.
        result.finished(reason.equals("end_turn") && !saying.toString().isBlank());
        if (!reason.equals("end_turn") && !reason.equals("cancelled")) {
            result.failure(
                    new Failure(Failure.Cause.AGENT_ERROR, "the agent stopped early: " + Texts.bounded(reason, 100)));
        }
        endMessage();
        JsonNode used = ending.path("usage");
        long input = used.path("inputTokens").asLong()
                + used.path("cachedReadTokens").asLong()
                + used.path("cachedWriteTokens").asLong();
        report(usage.plus(Usage.of(
                input,
                used.path("outputTokens").asLong() + used.path("thoughtTokens").asLong())));
        hangUp();
    }

    @Override
    protected void onError(JsonNode error) {
        String details = Json.text(error.path("data"), "details", "message");
        String message = error.path("message").asText() + (details.isEmpty() ? "" : ": " + details);
        result.failure(
                ProviderErrors.classify(message, error.path("code").asInt() == AUTHENTICATION_REQUIRED ? 401 : 0));
    }

    @Override
    protected void onNotification(String method, JsonNode params) {
        if (method.equals("$/cancel_request")) {
            withdrawals.remove("request " + params.path("requestId").asText()).ifPresent(Runnable::run);
        }
        // A session that is being loaded replays its history.
        if (!method.equals("session/update") || !prompted) {
            return;
        }
        JsonNode update = params.path("update");
        switch (update.path("sessionUpdate").asText()) {
            case "agent_message_chunk" ->
                Texts.append(saying, update.path("content").path("text").asText());
            case "tool_call" -> {
                endMessage();
                track(update);
            }
            case "tool_call_update" -> track(update);
            case "usage_update" -> {
                if (update.path("cost").path("currency").asText().equals("USD")) {
                    report(usage.withCostUsd(update.path("cost").path("amount").asDouble()
                            - run.earlierUsage().costUsd().orElse(0)));
                }
            }
            default -> {}
        }
    }

    @Override
    protected boolean onRequest(JsonNode id, String method, JsonNode params) {
        if (!method.equals("session/request_permission")) {
            return false;
        }
        AcpToolCall call = update(params.path("toolCall"));
        Optional<String> allow = option(params, "allow_once");
        Consumer<Boolean> answer = allowed -> {
            Optional<String> chosen = allowed ? allow : option(params, "reject_once");
            respond(
                    id,
                    Json.object()
                            .set(
                                    "outcome",
                                    chosen.map(option -> Json.object()
                                                    .put("outcome", "selected")
                                                    .put("optionId", option))
                                            .orElse(Json.object().put("outcome", "cancelled"))));
        };
        call.asked = true;
        if (allow.isEmpty()) {
            channel.emit(
                    new TaskEvent.Warning("the agent offered no way to allow a call just once, so it was declined"));
            refuse(call.refusal());
            answer.accept(false);
            return true;
        }
        Runnable withdraw = channel.hold(
                call.refusal(),
                call.detail(params.path("toolCall")),
                GrantOption.of(Grant.ONCE, "this one call, with all of your user's rights")
                        .withSuggested(true),
                answer);
        withdrawals.put("call " + call.id, withdraw);
        withdrawals.put("request " + id.asText(), withdraw);
        return true;
    }

    private void track(JsonNode update) {
        AcpToolCall call = update(update);
        String status = update.path("status").asText();
        call.takeCommand().ifPresent(command -> channel.emit(new TaskEvent.Command(command)));
        if (status.equals("completed") || status.equals("failed")) {
            withdrawals.remove("call " + call.id).ifPresent(Runnable::run);
            calls.remove(call.id);
        }
        if (status.equals("completed") && call.refusal().action().equals(Refusal.EDIT)) {
            channel.emit(new TaskEvent.FileChange(call.refusal().target()));
        } else if (status.equals("failed")
                && !call.asked
                && dialect.meansDeniedByRule(
                        update.path("rawOutput").path("error").asText())) {
            refuse(call.refusal().withReason(Refusal.Reason.DENIED_BY_RULE));
        }
    }

    private AcpToolCall update(JsonNode fields) {
        String id = fields.path("toolCallId").asText();
        AcpToolCall call = calls.get(id).orElseGet(() -> new AcpToolCall(id));
        call.update(fields);
        calls.put(id, call);
        return call;
    }

    private void refuse(Refusal refusal) {
        result.addRefusal(refusal);
        channel.emit(new TaskEvent.Refused(refusal));
    }

    private void report(Usage total) {
        usage = total;
        result.usage(total);
        channel.emit(new TaskEvent.UsageReport(total));
    }

    private void endMessage() {
        String said = saying.toString();
        saying.setLength(0);
        if (!said.isBlank()) {
            result.answer(said);
            channel.emit(new TaskEvent.Message(said));
        }
    }

    private static Optional<String> option(JsonNode params, String kind) {
        return params.path("options")
                .valueStream()
                .filter(option -> option.path("kind").asText().equals(kind))
                .map(option -> option.path("optionId").asText())
                .findFirst();
    }
}
