package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.BoundedMap;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads Claude Code's {@code stream-json}. Work in the background starts further turns, so a run can have several results. */
final class StreamParser extends LineParser {
    private static final Pattern DENIED_BY_RULE = Pattern.compile(
            "(?s)^Permission to use .* has been denied|^WebFetch denied access|^PreToolUse:\\S+ hook|denied by your permission settings");
    private static final Pattern OUTSIDE = Pattern.compile("'(/[^']*)' needs approval\\. The path is outside");
    private static final Pattern EXIT_CODE = Pattern.compile("Exit code (\\d{1,9})");
    private static final int MOST_DENIALS = 2000;

    private final Consumer<TaskEvent> events;
    private final @Nullable ControlProtocol control;
    private final UsageTally tally;
    private final TurnOutcome outcome = new TurnOutcome();
    private final AgentResult.Builder result = AgentResult.builder();
    private final BoundedMap<Refusal> calls = new BoundedMap<>();
    private final Set<String> denied = new HashSet<>();
    private final Set<String> stoppedByRule = new HashSet<>();
    private boolean announcesIdle;
    private boolean hasResult;
    private boolean worksInBackground;
    private boolean turnFailed;
    private boolean over;

    StreamParser(Consumer<TaskEvent> events, @Nullable ControlProtocol control, Usage earlierUsage) {
        this.events = events;
        this.control = control;
        this.tally = new UsageTally(earlierUsage);
    }

    @Override
    protected void onStdout(Line line) {
        JsonNode event = Json.readLine(line, null);
        switch (event.path("type").asText()) {
            case "system" -> onSystemEvent(event);
            case "assistant" -> onAssistantMessage(event);
            case "user" -> event.path("message").path("content").forEach(this::onToolResult);

            case "result" -> endTurn(event);
            case "rate_limit_event" -> outcome.onRateLimit(event.path("rate_limit_info"));
            case "control_request" -> Optional.ofNullable(control).ifPresent(protocol -> protocol.request(event));
            case "control_cancel_request" ->
                Optional.ofNullable(control).ifPresent(protocol -> protocol.withdraw(event));
            default -> {}
        }
    }

    @Override
    protected void onEnd() {
        if (!over) {
            outcome.reportRetries(result);
        }
    }

    @Override
    public boolean isOver() {
        return over;
    }

    @Override
    public AgentResult result() {
        return result.build();
    }

    private void onSystemEvent(JsonNode event) {
        SystemWarnings.of(event).forEach(notice -> events.accept(new TaskEvent.Warning(notice)));
        switch (event.path("subtype").asText()) {
            case "init" -> result.conversationId(event.path("session_id").asText());
            case "session_state_changed" -> stateChanged(event.path("state").asText());
            case "background_tasks_changed" ->
                worksInBackground = event.path("tasks")
                        .valueStream()
                        .anyMatch(task -> !task.path("ambient").asBoolean());
            case "api_retry" -> outcome.onRetry(event.path("error_status").asInt(), Json.text(event, "error"));
            case "informational" -> {
                if (event.path("prevent_continuation").asBoolean()) {
                    outcome.onBlockedByHook();
                }
            }
            case "permission_denied" -> {
                String id = event.path("tool_use_id").asText();
                calls.get(id).ifPresent(call -> refuse(id, withDenialReason(call, event)));
            }
            default -> {}
        }
    }

    /** A result is not the end before "idle", since a sub-agent or a workflow may still be at work. */
    private void stateChanged(String state) {
        if (!state.equals("idle")) {
            announcesIdle = true;
            over = false;
            result.finished(false);
        } else if (hasResult) {
            finishUnlessInBackground();
        }
    }

    /**
     * Works out from the denial's message whether a deny rule or a missing approval stopped the call. A background
     * sub-agent gets the deny rule's message in both cases, so there it counts as a missing approval.
     */
    private static Refusal withDenialReason(Refusal call, JsonNode denial) {
        String message = Texts.bounded(denial.path("message").asText());
        Matcher outside = OUTSIDE.matcher(message);
        return DENIED_BY_RULE.matcher(message).find()
                        && !denial.path("decision_reason_type").asText().equals("asyncAgent")
                ? call.withReason(Refusal.Reason.DENIED_BY_RULE)
                : ToolCalls.withBlockedPath(call, outside.find() ? outside.group(1) : "");
    }

    private void onAssistantMessage(JsonNode event) {
        JsonNode message = event.path("message");
        boolean isMainAgent = !event.hasNonNull("parent_tool_use_id");
        if (!event.hasNonNull("error")) {
            outcome.forgetRetries();
        }
        if (isMainAgent) {
            outcome.onMessage(Json.text(event, "error"));
        }
        for (JsonNode part : message.path("content")) {
            String text = part.path("text").asText();
            if (part.path("type").asText().equals("tool_use")) {
                Refusal call = ToolCalls.of(part.path("name").asText(), part.path("input"));
                calls.put(part.path("id").asText(), call);
                if (call.action().equals(Refusal.COMMAND)) {
                    events.accept(new TaskEvent.Command(call.target()));
                }
            } else if (part.path("type").asText().equals("text") && isMainAgent && !text.isBlank()) {
                result.answer(text);
                events.accept(new TaskEvent.Message(text));
            }
        }
        Usage before = tally.total();
        tally.addMessage(message);
        if (!tally.total().equals(before)) {
            reportUsage();
        }
    }

    private void onToolResult(JsonNode part) {
        String id = Texts.bounded(part.path("tool_use_id").asText(), 256);
        calls.get(id)
                .filter(call -> call.action().equals(Refusal.COMMAND))
                .ifPresent(call -> reportExit(call.target(), part));
        if (!part.path("is_error").asBoolean()) {
            calls.get(id)
                    .filter(call -> call.action().equals(Refusal.EDIT))
                    .ifPresent(call -> events.accept(new TaskEvent.FileChange(call.target())));
        } else if (stoppedByRule.size() < MOST_DENIALS
                && DENIED_BY_RULE
                        .matcher(Texts.bounded(part.path("content").asText()))
                        .find()) {
            // A denial by a hook or by a path rule has no event of its own, only this text. A tool could print the same
            // words, so it counts only if the final result also lists the call as denied.
            stoppedByRule.add(id);
        }
    }

    /** Claude Code names the exit code only of a command that it counts as failed. One in the background has none yet. */
    private void reportExit(String command, JsonNode toolResult) {
        String output = toolResult.path("content").asText();
        Matcher failed = EXIT_CODE.matcher(output);
        if (!toolResult.path("is_error").asBoolean()) {
            if (!output.startsWith("Command running in background")) {
                events.accept(new TaskEvent.CommandExit(command, 0));
            }
        } else if (failed.lookingAt()) {
            events.accept(new TaskEvent.CommandExit(command, Integer.parseInt(failed.group(1))));
        }
    }

    private void endTurn(JsonNode event) {
        hasResult = true;
        result.conversationId(event.path("session_id").asText());
        for (JsonNode denial : event.path("permission_denials")) {
            String id = denial.path("tool_use_id").asText();
            Refusal call = ToolCalls.of(denial.path("tool_name").asText(), denial.path("tool_input"));
            refuse(id, stoppedByRule.contains(id) ? call.withReason(Refusal.Reason.DENIED_BY_RULE) : call);
        }
        tally.addResult(event);
        reportUsage();
        String answer = Json.text(event, "result");
        turnFailed = !outcome.isComplete(event);
        if (turnFailed) {
            outcome.report(event, result);
        } else if (!answer.isBlank()) {
            // Only a turn with an answer replaces an earlier turn's answer or failure.
            result.answer(answer).failure(null);
        }
        outcome.forgetRetries();
        if (!announcesIdle) {
            finishUnlessInBackground();
        }
    }

    /** Claude Code is idle while a command runs in the background. Its end starts a further turn, and closing the input would kill it. */
    private void finishUnlessInBackground() {
        if (worksInBackground && !turnFailed) {
            return;
        }
        over = true;
        result.finished(true);
        if (control != null) {
            control.finish();
        }
    }

    private void refuse(String id, Refusal refusal) {
        if (!refusal.permission().equals(ToolCalls.QUESTION)
                && (control == null || !control.wasHeld(id))
                && denied.size() < MOST_DENIALS
                && denied.add(Texts.bounded(id, 256))) {
            result.addRefusal(refusal);
            events.accept(new TaskEvent.Refused(refusal));
        }
    }

    private void reportUsage() {
        result.usage(tally.total());
        events.accept(new TaskEvent.UsageReport(tally.total()));
    }
}
