package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.BoundedMap;
import dev.agentbridge.agents.internal.HonouredRules;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.JsonRpcDialogue;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.RunContext;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** One prompt over version 1 of the Agent Client Protocol. A rejection carries no text there, so its reason follows as a further prompt. */
public final class AcpClient extends JsonRpcDialogue {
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

    /** An agent asks before it runs, changes or fetches something. It need not ask before it reads, and it names no tool exactly. */
    public static final HonouredRules HONOURED = new HonouredRules(
            Set.of(Grant.COMMAND, Grant.EDIT, Grant.READ, Grant.HOST), Set.of(Grant.COMMAND, Grant.EDIT, Grant.HOST));

    private final RunContext run;
    private final SessionSetup setup;

    private final BoundedMap<ToolCall> calls = new BoundedMap<>();
    private final BoundedMap<Runnable> withdrawals = new BoundedMap<>();
    private final BoundedMap<Runnable> awaitingTheirFile = new BoundedMap<>();
    private final MessageAssembler messages;
    private final TokenCounter usage = new TokenCounter();
    private final Set<String> advice = new LinkedHashSet<>();
    private AcpDialect dialect;
    private String session = "";
    private int turns;

    private AcpClient(AgentChannel channel, SessionSetup setup) {
        super(channel);
        this.setup = setup;
        this.run = setup.run;
        this.dialect = setup.dialect;
        this.messages = new MessageAssembler(channel::emit);
    }

    static AcpClient start(AgentChannel channel, SessionSetup setup) {
        AcpClient client = new AcpClient(channel, setup);
        ObjectNode params = introduction().put("protocolVersion", VERSION);
        ObjectNode abilities = params.putObject("clientCapabilities").put("terminal", false);
        abilities.putObject("fs").put("readTextFile", false).put("writeTextFile", false);
        // Without this an agent mixes its notices into the model's messages.
        abilities.putObject("session").putObject("notices");
        client.request("initialize", params, client::openSession);
        return client;
    }

    @Override
    public AgentResult result() {
        return result.answer(messages.lastMessage()).usage(usage.total(dialect)).build();
    }

    @Override
    protected void onStderr(Line line) {
        dialect.failureIn(line.text())
                .filter(failure -> !isOver())
                .ifPresent(failure -> fail(failure.cause(), failure.message()));
    }

    private void openSession(JsonNode agent) {
        if (agent.path("protocolVersion").asInt(VERSION) != VERSION) {
            fail(
                    Failure.Cause.UNAVAILABLE,
                    "the agent speaks version " + agent.path("protocolVersion").asInt()
                            + " of the protocol, and the bridge version " + VERSION);
            return;
        }
        Optional<KnownAcpAgent> recognised = KnownAcpAgent.named(
                        agent.path("agentInfo").path("name").asText())
                .filter(any -> dialect.equals(AcpDialect.PLAIN));
        recognised.ifPresent(known -> dialect = known);
        Optional<String> objection = recognised.flatMap(known -> known.objectionToPlainRun(run));
        if (objection.isPresent()) {
            fail(Failure.Cause.SETUP, objection.get());
            return;
        }
        String earlier = setup.earlierSession.orElse(null);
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
        ObjectNode params =
                Json.object().put("cwd", run.directory().toString()).set("mcpServers", Json.array(List.of()));
        dialect.sessionOptions(run).ifPresent(options -> params.set("_meta", options));
        return params;
    }

    /** The mode is set last, since a change of model can change it. */
    private void setUp(String id, JsonNode opened) {
        session = id;
        result.conversationId(id);
        SessionChoices choices = new SessionChoices(opened);
        Optional<SessionChoices.Change> model = setup.model.flatMap(choices::model);
        if (setup.model.isPresent() && model.isEmpty()) {
            messages.notice("the agent offers no choice of model, so " + setup.model.get() + " was not used");
        }
        Optional<SessionChoices.Change> mode = setup.mode.map(choices::mode).or(choices::askingMode);
        if (run.mustAsk() && mode.isEmpty() && !choices.startsAsking() && !dialect.has(Quirk.ASKS_IN_EVERY_MODE)) {
            messages.notice(
                    "the agent offers no mode in which it is known to ask, so only its own settings hold it back; name its mode in the profile");
        }
        change(
                model,
                chosen -> change(
                        effort(chosen.has("configOptions") ? new SessionChoices(chosen) : choices),
                        any -> change(mode, done -> prompt(setup.prompt))));
    }

    /** Which efforts there are depends on the model, so the choices are those after it was chosen. */
    private Optional<SessionChoices.Change> effort(SessionChoices choices) {
        Optional<SessionChoices.Change> change = setup.effort.flatMap(choices::effort);
        if (setup.effort.isPresent() && change.isEmpty()) {
            messages.notice("the agent offers no choice of reasoning effort for this model, so that was not used");
        }
        return change;
    }

    private void change(Optional<SessionChoices.Change> wanted, Consumer<JsonNode> next) {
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
                .put("text", dialect.has(Quirk.IGNORES_MENTIONS) ? text : Texts.withoutMentions(text));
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
        } else if (answered && dialect.has(Quirk.FINISHED_TURN_HAS_USAGE) && !usage.hasTokens()) {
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
                if (NOT_OFFERED.contains(method)
                        && !(method.equals("fs/write_text_file") && dialect.has(Quirk.REPORTS_EDITS_AS_WRITES))) {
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
        String callId = request.path("toolCallId").asText();
        Optional<ToolCall> known = calls.get(callId);
        Optional<Refusal> announced = known.map(ToolCall::refusal);
        if (dialect.has(Quirk.NAMES_FILES_LATE)
                && known.isPresent()
                && known.get().isUnnamedRead(request)) {
            awaitingTheirFile.put(callId, () -> askPermission(id, params));
            return;
        }
        ToolCall call = update(request);
        Optional<String> allow = option(params, "allow_once");
        Consumer<Boolean> answer = allowed -> respond(id, outcome(allowed ? allow : option(params, "reject_once")));
        call.asked = true;
        if (allow.isEmpty()) {
            channel.emit(
                    new TaskEvent.Warning("the agent offered no way to allow a call just once, so it was declined"));
            refuse(call.refusal());
            answer.accept(false);
            return;
        }
        List<Grant> needs = PermissionRequest.needs(request, announced, dialect, run.directory());
        // A grant is for the call itself, and not for a further permission that it turns out to need.
        boolean granted = setup.grants.test(request.path("kind").asText().equals("other") ? List.of() : needs);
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

    private ToolCall track(JsonNode update) {
        ToolCall call = update(update);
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
        } else if (status.equals("failed") && !call.asked && dialect.meansDeniedByRule(ToolCall.errorIn(update))) {
            if (call.isSubAgent() && dialect.has(Quirk.DENIES_SUB_AGENTS)) {
                messages.notice("the agent could not start a sub-agent, which it does not support over this protocol");
            } else {
                refuse(call.refusal().withReason(Refusal.Reason.DENIED_BY_RULE));
            }
        }
        return call;
    }

    private ToolCall update(JsonNode fields) {
        String id = fields.path("toolCallId").asText();
        ToolCall call = calls.get(id).orElseGet(() -> new ToolCall(id));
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

    private static JsonNode outcome(Optional<String> option) {
        ObjectNode outcome = Json.object().put("outcome", option.isPresent() ? "selected" : "cancelled");
        option.ifPresent(id -> outcome.put("optionId", id));
        return Json.object().set("outcome", outcome);
    }
}
