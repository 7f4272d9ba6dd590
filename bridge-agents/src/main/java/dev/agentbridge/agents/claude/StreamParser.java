package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.ProviderErrors;
import dev.agentbridge.agents.internal.Recent;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads Claude Code's {@code stream-json}. A run is judged by {@code is_error}, since a failed one can have the subtype "success". */
final class StreamParser extends LineParser {
    private static final Set<String> FIELDS = Set.of(
            "type",
            "subtype",
            "session_id",
            "message",
            "id",
            "content",
            "text",
            "name",
            "input",
            "command",
            "file_path",
            "notebook_path",
            "url",
            "tool_name",
            "tool_use_id",
            "tool_input",
            "is_error",
            "result",
            "errors",
            "error",
            "permission_denials",
            "total_cost_usd",
            "api_error_status",
            "parent_tool_use_id",
            "usage",
            "input_tokens",
            "output_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens");
    private static final Pattern DENIED_BY_RULE =
            Pattern.compile("(?s)^Permission to use .* has been denied|denied by your permission settings");
    private static final Pattern OUTSIDE = Pattern.compile("'(/[^']*)' needs approval\\. The path is outside");
    private static final int MOST_DENIALS = 2000;

    private final Consumer<TaskEvent> events;
    private final @Nullable ControlProtocol control;
    private final Usage earlierUsage;
    private final AgentResult.Builder result = AgentResult.builder();
    private final Recent<Refusal> calls = new Recent<>();
    private final Set<String> denied = new HashSet<>();
    private Usage usage = Usage.NONE;
    private String lastMessage = "";
    private boolean over;

    StreamParser(Consumer<TaskEvent> events, @Nullable ControlProtocol control, Usage earlierUsage) {
        this.events = events;
        this.control = control;
        this.earlierUsage = earlierUsage;
    }

    /** A tool call as something that could be refused. */
    static Refusal call(String tool, JsonNode input) {
        String action = switch (tool) {
            case "Bash" -> Refusal.COMMAND;
            case "Write", "Edit", "MultiEdit", "NotebookEdit" -> Refusal.EDIT;
            case "Read" -> Refusal.READ;
            case "WebFetch" -> Refusal.NETWORK;
            default -> Refusal.TOOL;
        };
        String target = Texts.bounded(
                action.equals(Refusal.TOOL) ? tool : Json.text(input, "command", "file_path", "notebook_path", "url"));
        return Refusal.of(action, target).withNeed(Texts.bounded(tool, 64), List.of(target));
    }

    /** A command's refusal with the path that it was stopped at as its second resource. */
    static Refusal touching(Refusal call, String path) {
        return call.action().equals(Refusal.COMMAND) && !path.isEmpty()
                ? call.withNeed(call.permission(), List.of(call.target(), Texts.bounded(path)))
                : call;
    }

    @Override
    protected void onStdout(Line line) {
        JsonNode event = Json.readLine(line.bytes(), FIELDS);
        switch (event.path("type").asText()) {
            case "system" -> system(event);
            case "assistant" -> assistant(event.path("message"), !event.hasNonNull("parent_tool_use_id"));
            case "user" -> event.path("message").path("content").forEach(this::toolResult);
            case "result" -> finish(event);
            case "control_request" ->
                Optional.ofNullable(control).ifPresent(protocol -> protocol.request(Json.readLine(line.bytes(), null)));
            case "control_cancel_request" ->
                Optional.ofNullable(control)
                        .ifPresent(protocol -> protocol.withdraw(Json.readLine(line.bytes(), null)));
            default -> {}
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

    private void system(JsonNode event) {
        String id = event.path("tool_use_id").asText();
        switch (event.path("subtype").asText()) {
            case "init" -> result.conversationId(event.path("session_id").asText());
            case "api_retry" ->
                events.accept(new TaskEvent.Warning(
                        "Claude Code is retrying after: " + event.path("error").asText()));
            // Only this message tells a deny rule from a missing approval.
            case "permission_denied" ->
                calls.get(id)
                        .ifPresent(call -> refuse(
                                id,
                                explained(
                                        call,
                                        Texts.bounded(event.path("message").asText()))));
            default -> {}
        }
    }

    private static Refusal explained(Refusal call, String message) {
        Matcher outside = OUTSIDE.matcher(message);
        return DENIED_BY_RULE.matcher(message).find()
                ? call.withReason(Refusal.Reason.DENIED_BY_RULE)
                : touching(call, outside.find() ? outside.group(1) : "");
    }

    private void assistant(JsonNode message, boolean isMainAgent) {
        for (JsonNode part : message.path("content")) {
            if (part.path("type").asText().equals("tool_use")) {
                Refusal call = call(part.path("name").asText(), part.path("input"));
                calls.put(part.path("id").asText(), call);
                if (call.action().equals(Refusal.COMMAND)) {
                    events.accept(new TaskEvent.Command(call.target()));
                }
            } else if (part.path("type").asText().equals("text") && isMainAgent) {
                result.answer(part.path("text").asText());
                events.accept(new TaskEvent.Message(part.path("text").asText()));
            }
        }
        // A lower bound until the result comes. Each part of a message repeats its count.
        if (!message.path("id").asText().equals(lastMessage)) {
            lastMessage = Texts.bounded(message.path("id").asText(), 256);
            report(usage.plus(tokens(message.path("usage"))));
        }
    }

    private void toolResult(JsonNode part) {
        calls.get(part.path("tool_use_id").asText())
                .filter(call -> call.action().equals(Refusal.EDIT)
                        && !part.path("is_error").asBoolean())
                .ifPresent(call -> events.accept(new TaskEvent.FileChange(call.target())));
    }

    private void finish(JsonNode event) {
        over = true;
        result.conversationId(event.path("session_id").asText());
        event.path("permission_denials")
                .forEach(denial -> refuse(
                        denial.path("tool_use_id").asText(),
                        call(denial.path("tool_name").asText(), denial.path("tool_input"))));
        // The tokens are this run's, and the cost is the whole session's.
        Usage tokens = tokens(event.path("usage"));
        report(
                event.has("total_cost_usd")
                        ? tokens.withCostUsd(event.path("total_cost_usd").asDouble()
                                - earlierUsage.costUsd().orElse(0))
                        : tokens);
        if (event.path("is_error").asBoolean(true)) {
            String errors = String.join("; ", Json.texts(event.path("errors")));
            result.failure(ProviderErrors.classify(
                    errors.isEmpty() ? Json.text(event, "result", "subtype") : errors,
                    event.path("api_error_status").asInt()));
        } else {
            result.answer(event.path("result").asText()).finished(true).failure(null);
        }
        if (control != null) {
            control.finish();
        }
    }

    private void refuse(String id, Refusal refusal) {
        if ((control == null || !control.wasHeld(id))
                && denied.size() < MOST_DENIALS
                && denied.add(Texts.bounded(id, 256))) {
            result.addRefusal(refusal);
            events.accept(new TaskEvent.Refused(refusal));
        }
    }

    private void report(Usage total) {
        usage = total;
        result.usage(total);
        events.accept(new TaskEvent.UsageReport(total));
    }

    private static Usage tokens(JsonNode usage) {
        return Usage.of(
                usage.path("input_tokens").asLong()
                        + usage.path("cache_read_input_tokens").asLong()
                        + usage.path("cache_creation_input_tokens").asLong(),
                usage.path("output_tokens").asLong());
    }
}
