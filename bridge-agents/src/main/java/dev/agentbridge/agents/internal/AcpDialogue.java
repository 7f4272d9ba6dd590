package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One prompt over version 1 of the Agent Client Protocol. A rejection carries no text there, so its reason follows as a further prompt. */
public final class AcpDialogue extends JsonRpcDialogue {
    private static final int VERSION = 1;
    private static final int MOST_TURNS = 20;

    /** The requests for abilities that the client says it lacks, and answers with "method not found". */
    public static final Set<String> NOT_OFFERED = Set.of(
            "fs/read_text_file",
            "fs/write_text_file",
            "terminal/create",
            "terminal/output",
            "terminal/release",
            "terminal/wait_for_exit",
            "terminal/kill");

    private final RunContext run;
    private final String prompt;
    private final AcpSessionSettings sessionSettings;
    private final AgentResult.Builder result = AgentResult.builder();
    private final BoundedMap<AcpToolCall> calls = new BoundedMap<>();
    private final BoundedMap<Runnable> withdrawals = new BoundedMap<>();
    private final BoundedMap<Runnable> awaitingTheirFile = new BoundedMap<>();
    private final AcpMessageAssembler messages;
    private final AcpUsage usage = new AcpUsage();
    private final Set<String> advice = new LinkedHashSet<>();
    private AcpDialect dialect;
    private String session = "";
    private int turns;

    private AcpDialogue(
            AgentChannel channel,
            RunContext run,
            String prompt,
            AcpDialect dialect,
            AcpSessionSettings sessionSettings) {
        super(channel);
        this.run = run;
        this.prompt = prompt;
        this.dialect = dialect;
        this.sessionSettings = sessionSettings;
        this.messages = new AcpMessageAssembler(channel::emit);
    }

    /** Opens the dialogue, in the earlier session if there is one and the agent can resume it. */
    public static OutputParser start(
            AgentChannel channel, RunContext run, String prompt, @Nullable String earlierSession, AcpDialect dialect) {
        return start(channel, run, prompt, earlierSession, dialect, AcpSessionSettings.of(run));
    }

    /** Opens the dialogue with a given model, mode and grants. */
    public static OutputParser start(
            AgentChannel channel,
            RunContext run,
            String prompt,
            @Nullable String earlierSession,
            AcpDialect dialect,
            AcpSessionSettings sessionSettings) {
        AcpDialogue dialogue = new AcpDialogue(channel, run, prompt, dialect, sessionSettings);
        ObjectNode params = Json.object().put("protocolVersion", VERSION);
        params.putObject("clientInfo").put("name", "agent-bridge").put("version", "1");
        ObjectNode abilities = params.putObject("clientCapabilities").put("terminal", false);
        abilities.putObject("fs").put("readTextFile", false).put("writeTextFile", false);
        // Without this an agent mixes its notices into the model's messages.
        abilities.putObject("session").putObject("notices");
        dialogue.request("initialize", params, agent -> dialogue.openSession(agent, earlierSession));
        return dialogue;
    }

    @Override
    public AgentResult result() {
        return result.answer(messages.lastMessage()).usage(usage.total(dialect)).build();
    }

    @Override
    protected void onStderr(Line line) {
        dialect.failureIn(line.text()).filter(failure -> !isOver()).ifPresent(failure -> {
            result.failure(failure);
            endDialogue();
        });
    }

    private void openSession(JsonNode agent, @Nullable String earlier) {
        if (agent.path("protocolVersion").asInt(VERSION) != VERSION) {
            result.failure(new Failure(
                    Failure.Cause.UNAVAILABLE,
                    "the agent speaks version " + agent.path("protocolVersion").asInt()
                            + " of the protocol, and the bridge version " + VERSION));
            endDialogue();
            return;
        }
        boolean isPlain = dialect.equals(AcpDialect.PLAIN);
        dialect = dialect.forAgent(agent.path("agentInfo").path("name").asText());
        Optional<String> objection = isPlain ? dialect.objectionToPlainRun(run) : Optional.empty();
        if (objection.isPresent()) {
            result.failure(new Failure(Failure.Cause.SETUP, objection.get()));
            endDialogue();
            return;
        }
        JsonNode abilities = agent.path("agentCapabilities");
        boolean resumes = abilities.path("sessionCapabilities").hasNonNull("resume");

        if (earlier != null && (resumes || abilities.path("loadSession").asBoolean())) {
            request(
                    resumes ? "session/resume" : "session/load",
                    sessionParams().put("sessionId", earlier),
                    opened -> {
                        usage.resume(run.earlierUsage());
                        setUp(earlier, opened);
                    },
                    unknown -> newSession());
        } else {
            newSession();
        }
    }

    private void newSession() {
        request(
                "session/new",
                sessionParams(),
                opened -> setUp(opened.path("sessionId").asText(), opened));
    }

    private ObjectNode sessionParams() {
        ObjectNode params = Json.object().put("cwd", run.directory().toString()).set("mcpServers", Json.array());
        dialect.sessionOptions(run).ifPresent(options -> params.set("_meta", options));
        return params;
    }

    /** The mode is set last, since a change of model can change it. */
    private void setUp(String id, JsonNode opened) {
        session = id;
        result.conversationId(id);
        AcpModesAndModels choices = new AcpModesAndModels(opened);
        Optional<AcpModesAndModels.Change> model = sessionSettings.model().flatMap(choices::model);
        if (sessionSettings.model().isPresent() && model.isEmpty()) {
            messages.notice("the agent offers no choice of model, so "
                    + sessionSettings.model().get() + " was not used");
        }
        Optional<AcpModesAndModels.Change> mode =
                sessionSettings.mode().map(choices::mode).or(choices::askingMode);
        if (run.mustAsk() && mode.isEmpty() && !choices.startsAsking() && !dialect.asksInEveryMode()) {
            messages.notice(
                    "the agent offers no mode in which it is known to ask, so only its own settings hold it back; name its mode in the profile");
        }
        change(
                model,
                chosen -> change(
                        effort(chosen.has("configOptions") ? new AcpModesAndModels(chosen) : choices),
                        any -> change(mode, done -> prompt(prompt))));
    }

    /** Which efforts there are depends on the model, so the choices are those after it was chosen. */
    private Optional<AcpModesAndModels.Change> effort(AcpModesAndModels choices) {
        Optional<AcpModesAndModels.Change> change = sessionSettings.effort().flatMap(choices::effort);
        if (sessionSettings.effort().isPresent() && change.isEmpty()) {
            messages.notice("the agent offers no choice of reasoning effort for this model, so that was not used");
        }
        return change;
    }

    private void change(Optional<AcpModesAndModels.Change> wanted, Consumer<JsonNode> next) {
        wanted.ifPresentOrElse(
                change -> request(change.method(), change.params().put("sessionId", session), next),
                () -> next.accept(Json.object()));
    }

    private void prompt(String text) {
        turns++;
        ObjectNode params = Json.object().put("sessionId", session);
        params.putArray("prompt")
                .addObject()
                .put("type", "text")
                .put("text", dialect.mayAttachMentions() ? Texts.withoutMentions(text) : text);
        request("session/prompt", params, this::finish);
    }

    private void finish(JsonNode ending) {
        String reason = ending.path("stopReason").asText();
        usage.setTurn(ending.path("usage"), dialect);
        // Text counts as an answer only if it follows the last tool call, since some agents end the turn silently after
        // a rejected call.
        boolean answered = reason.equals("end_turn") && messages.hasPendingText();
        Optional<String> error = messages.error();
        if (!advice.isEmpty()
                && turns < MOST_TURNS
                && error.isEmpty()
                && (reason.equals("end_turn") || reason.equals("cancelled"))) {
            messages.endMessage();
            usage.beginTurn(dialect);
            prompt(String.join("\n\n", advice));
            advice.clear();
            return;
        }
        result.finished(answered);
        if (error.isPresent()) {
            AcpErrors.report(result, error.get(), dialect);
        } else if (!reason.equals("end_turn") && !reason.equals("cancelled")) {
            result.failure(new Failure(
                    Failure.Cause.AGENT_ERROR,
                    "the agent stopped early: "
                            + (reason.isEmpty() ? "it gave no reason" : Texts.bounded(reason, 100))));
        } else if (answered && dialect.finishedTurnHasUsage() && !usage.hasTokens()) {
            result.failure(new Failure(
                    Failure.Cause.AGENT_ERROR,
                    "the agent ended its turn without counting any tokens, as it does when the model's reply fails"));
        }
        messages.endMessage();
        reportUsage();
        endDialogue();
    }

    @Override
    protected void onError(JsonNode error) {
        AcpErrors.report(result, error, dialect);
    }

    @Override
    protected void onNotification(String method, JsonNode params) {
        if (method.equals("$/cancel_request")) {
            withdrawals.remove("request " + params.path("requestId").asText()).ifPresent(Runnable::run);
        }
        // A session that is being loaded replays its history.
        if (!method.equals("session/update") || turns == 0) {
            return;
        }
        JsonNode update = params.path("update");
        JsonNode meta = update.path("_meta");
        boolean fromSubAgent = !params.path("sessionId").asText(session).equals(session)
                || meta.hasNonNull("parentToolCallId")
                || meta.hasNonNull("opencode/child-session")
                || meta.path("claudeCode").hasNonNull("parentToolUseId");
        switch (update.path("sessionUpdate").asText()) {
            case "agent_message_chunk" -> {
                if (!fromSubAgent && messages.add(update, dialect)) {
                    usage.noteText();
                }
                if (meta.has("usage")) {
                    usage.addRequest(meta.path("usage"), dialect);
                    reportUsage();
                }
            }
            case "tool_call" -> {
                if (!fromSubAgent) {
                    messages.interrupt();
                }
                usage.noteCall(track(update).isSubAgent());
            }
            case "tool_call_update" -> track(update);
            case "notice" -> {
                if (!update.path("severity").asText().equals("info")) {
                    String description = Json.text(update, "description");
                    messages.notice(update.path("title").asText() + (description.isEmpty() ? "" : ": " + description));
                }
            }
            case "usage_update" -> {
                if (!fromSubAgent
                        && update.path("cost").path("currency").asText().equals("USD")) {
                    usage.setSessionCost(update.path("cost").path("amount").asDouble());
                    reportUsage();
                }
            }
            default -> {}
        }
    }

    @Override
    protected boolean onRequest(JsonNode id, String method, JsonNode params) {
        switch (method) {
            case "session/request_permission" -> askPermission(id, params);
            case "elicitation/create" -> {
                messages.notice("the agent asked a question that nobody could answer: " + Json.text(params, "message"));
                respond(id, Json.object().put("action", "decline"));
            }
            default -> {
                if (NOT_OFFERED.contains(method) && !dialect.asksNeedlessly(method)) {
                    messages.notice("the agent asked for " + method + ", which the bridge does not offer");
                }
                return false;
            }
        }
        return true;
    }

    private void askPermission(JsonNode id, JsonNode params) {
        messages.interrupt();
        JsonNode request = params.path("toolCall");
        Optional<Refusal> announced =
                calls.get(request.path("toolCallId").asText()).map(AcpToolCall::refusal);
        if (dialect.namesFilesLate()
                && calls.get(request.path("toolCallId").asText())
                        .filter(known -> known.isUnnamedRead(request))
                        .isPresent()) {
            awaitingTheirFile.put(request.path("toolCallId").asText(), () -> askPermission(id, params));
            return;
        }
        AcpToolCall call = update(request);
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
            return;
        }
        List<Grant> needs = AcpNeeds.of(request, announced, dialect, run.directory());
        // A grant is for the call itself, and not for a further permission that it turns out to need.
        boolean granted =
                sessionSettings.grants().test(request.path("kind").asText().equals("other") ? List.of() : needs);
        if (granted && !run.mayBeDenied(call.refusal(), needs)) {
            answer.accept(true);
            return;
        }
        Runnable withdraw = channel.hold(
                call.refusal(),
                needs,
                call.detail(request),
                GrantOption.of(Grant.ONCE, "this one call, with all of your user's rights")
                        .withSuggested(true),
                given -> {
                    given.advice().ifPresent(advice::add);
                    answer.accept(given.isAllowed());
                });
        withdrawals.put("call " + call.id, withdraw);
        withdrawals.put("request " + id.asText(), withdraw);
    }

    private AcpToolCall track(JsonNode update) {
        AcpToolCall call = update(update);
        String status = update.path("status").asText();
        call.takeCommand().ifPresent(command -> channel.emit(new TaskEvent.Command(command)));
        if (status.equals("completed") || status.equals("failed")) {
            withdrawals.remove("call " + call.id).ifPresent(Runnable::run);
            calls.remove(call.id);
            call.exitIn(update).ifPresent(channel::emit);
        } else {
            awaitingTheirFile.remove(call.id).ifPresent(Runnable::run);
        }
        if (status.equals("completed") && call.refusal().action().equals(Refusal.EDIT)) {
            channel.emit(new TaskEvent.FileChange(call.refusal().target()));
        } else if (status.equals("failed") && !call.asked && dialect.meansDeniedByRule(AcpToolCall.errorIn(update))) {
            if (call.isSubAgent() && dialect.deniesSubAgents()) {
                messages.notice("the agent could not start a sub-agent, which it does not support over this protocol");
            } else {
                refuse(call.refusal().withReason(Refusal.Reason.DENIED_BY_RULE));
            }
        }
        return call;
    }

    private AcpToolCall update(JsonNode fields) {
        String id = fields.path("toolCallId").asText();
        AcpToolCall call = calls.get(id).orElseGet(() -> new AcpToolCall(id));
        call.update(fields, dialect);
        calls.put(id, call);
        return call;
    }

    private void refuse(Refusal refusal) {
        result.addRefusal(refusal);
        channel.emit(new TaskEvent.Refused(refusal));
    }

    private void reportUsage() {
        channel.emit(new TaskEvent.UsageReport(usage.total(dialect)));
    }

    private static Optional<String> option(JsonNode params, String kind) {
        return params.path("options")
                .valueStream()
                .filter(option -> option.path("kind").asText().equals(kind))
                .map(option -> option.path("optionId").asText())
                .findFirst();
    }
}
