package dev.agentbridge.agents.opencode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ProviderErrors;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@code opencode run --format json}. Nothing marks the end of a run but a step that finishes with "stop". */
final class RunParser extends LineParser {
    private static final Set<String> FIELDS = Set.of(
            "type",
            "sessionID",
            "part",
            "text",
            "tool",
            "state",
            "status",
            "input",
            "error",
            "command",
            "metadata",
            "exit",
            "path",
            "filePath",
            "url",
            "reason",
            "cost",
            "tokens",
            "output",
            "reasoning",
            "cache",
            "read",
            "write",
            "name",
            "message",
            "data",
            "statusCode",
            "isRetryable",
            "retryAfterMs");
    private static final Set<String> TOOL_FIELDS =
            FIELDS.stream().filter(field -> !field.equals("output")).collect(Collectors.toUnmodifiableSet());
    private static final ByteBuffer TOOL_EVENT = ByteBuffer.wrap("{\"type\":\"tool_use\"".getBytes(UTF_8));
    private static final OpenCodeDialect ERRORS = new OpenCodeDialect(true);
    private static final List<String> ASKED =
            List.of("The user rejected permission", "This non-interactive run cannot ask the user");
    private static final Set<String> HIDDEN_WHEN_DENIED =
            Set.of(RequiredPermission.BASH, RequiredPermission.EDIT, "read", "webfetch", "websearch", "task");

    private final Consumer<TaskEvent> events;
    private final AgentResult.Builder result = AgentResult.builder();
    private final RejectedCallMatcher rejectedCalls = new RejectedCallMatcher();
    private final StringBuilder stepText = new StringBuilder();
    private Usage usage = Usage.NONE;
    private @Nullable RunError lastError;
    private String unfinishedBecause = "";
    private @Nullable Failure logged;
    private boolean stopped;
    private boolean stepWasRefused;

    RunParser(Consumer<TaskEvent> events) {
        this.events = events;
    }

    static String actionOf(String permission) {
        return switch (permission) {
            case RequiredPermission.BASH -> Refusal.COMMAND;
            case RequiredPermission.EDIT -> Refusal.EDIT;
            case "read" -> Refusal.READ;
            case "webfetch" -> Refusal.NETWORK;
            default -> Refusal.TOOL;
        };
    }

    @Override
    protected void onStdout(Line line) {
        // "output" is a token count in a step's event, but a tool's whole output in a tool's event. The latter is most
        // of the stream and is not needed, so it is skipped.

        JsonNode event =
                Json.readLine(line, line.bytes().mismatch(TOOL_EVENT) == TOOL_EVENT.remaining() ? TOOL_FIELDS : FIELDS);
        JsonNode part = event.path("part");
        switch (event.path("type").asText()) {
            case "step_start" -> {
                stopped = stepWasRefused = false;
                unfinishedBecause = "";
                stepText.setLength(0);
            }
            case "text" -> onText(part.path("text").asText());
            case "tool_use" -> onToolUse(part.path("tool").asText(), part.path("state"));
            case "step_finish" -> finishStep(part);
            case "error" -> fail(event.path("error"));
            default -> {
                return;
            }
        }
        result.conversationId(event.path("sessionID").asText());
    }

    @Override
    protected void onStderr(Line line) {
        String text = Texts.withoutColour(line.text());
        if (!rejectedCalls.addLine(text)) {
            ERRORS.failureIn(text).ifPresent(failure -> logged = failure);
        }
    }

    @Override
    protected void onEnd() {
        rejectedCalls.unseenOnStdout().forEach(refusal -> events.accept(new TaskEvent.Refused(refusal)));
    }

    @Override
    public boolean isOver() {
        return stopped || logged != null;
    }

    @Override
    public AgentResult result() {
        AgentResult seen = result.build();
        AgentResult.Builder all = seen.toBuilder()
                .refusals(Stream.concat(rejectedCalls.refusals().stream(), seen.refusals().stream())
                        .toList())
                .finished(stopped);
        if (lastError != null) {
            ProviderErrors.report(all, lastError.message(), lastError.status());
        } else if (!stopped && logged != null) {
            all.retryableFailure(logged);
        } else if (!stopped && stepWasRefused) {
            all.failure(new Failure(Failure.Cause.REFUSED, "opencode stopped at a call that needs approval"));
        } else if (!unfinishedBecause.isEmpty()) {
            all.failure(new Failure(
                    Failure.Cause.NO_OUTPUT, "the model stopped before its answer was finished: " + unfinishedBecause));
        }
        return all.build();
    }

    private void onText(String text) {
        if (!text.isBlank()) {
            Texts.append(stepText, stepText.isEmpty() ? text : "\n" + text);
            result.answer(stepText.toString());
            events.accept(new TaskEvent.Message(text));
        }
    }

    private void onToolUse(String tool, JsonNode state) {
        JsonNode input = state.path("input");
        boolean invalid = tool.equals("invalid");
        String permission =
                RequiredPermission.permissionOf(invalid ? input.path("tool").asText() : tool);
        String action = actionOf(permission);
        String target = Texts.bounded(
                action.equals(Refusal.TOOL) ? tool : Json.text(input, "command", "path", "filePath", "url"));
        String error = invalid ? input.path("error").asText() : Json.text(state, "error");
        Refusal refusal = Refusal.of(action, target);
        if (permission.equals("task")) {
            // A sub-agent's tokens are not in this output.
            usage = usage.asPartial();
        }
        if (permission.equals("question")) {
            if (!error.isEmpty()) {
                events.accept(new TaskEvent.Warning(
                        "opencode asked a question that nobody could answer, and had to decide for itself"));
            }
        } else if (error.isEmpty()) {
            if (action.equals(Refusal.COMMAND) || action.equals(Refusal.EDIT)) {
                events.accept(
                        action.equals(Refusal.COMMAND)
                                ? new TaskEvent.Command(target)
                                : new TaskEvent.FileChange(target));
            }
            // opencode 2 nests the metadata once more.
            JsonNode exitCode = state.path("metadata").findPath("exit");
            if (action.equals(Refusal.COMMAND) && exitCode.isIntegralNumber()) {
                events.accept(new TaskEvent.CommandExit(target, exitCode.asInt()));
            }
        } else if (ASKED.stream()
                .anyMatch(
                        marker -> error.startsWith(marker) || (permission.equals("task") && error.contains(marker)))) {
            stepWasRefused = true;
            rejectedCalls.addCall(permission, refusal);
            events.accept(new TaskEvent.Refused(refusal));
        } else if (ERRORS.meansDeniedByRule(error)
                || (HIDDEN_WHEN_DENIED.contains(permission)
                        && (error.startsWith("No tool named")
                                || error.startsWith("Model tried to call unavailable tool")))) {
            result.addRefusal(refusal.withReason(Refusal.Reason.DENIED_BY_RULE));
            events.accept(new TaskEvent.Refused(refusal.withReason(Refusal.Reason.DENIED_BY_RULE)));
        }
    }

    /** What a step or a session consumed. */
    static Usage usageOf(JsonNode step) {
        JsonNode tokens = step.path("tokens");
        Usage used = Usage.of(
                tokens.path("input").asLong() + Json.sum(tokens.path("cache"), "read", "write"),
                Json.sum(tokens, "output", "reasoning"));
        // A model whose price opencode does not know is reported as costing nothing.
        double cost = step.path("cost").asDouble();
        return cost > 0 ? used.withCostUsd(cost) : used;
    }

    private void finishStep(JsonNode step) {
        usage = usage.plus(usageOf(step));
        result.usage(usage);
        events.accept(new TaskEvent.UsageReport(usage));
        String reason = Texts.bounded(step.path("reason").asText(), 64);
        stopped = reason.equals("stop");
        unfinishedBecause = stopped || reason.equals("tool-calls") ? "" : reason;
        lastError = null;
    }

    private void fail(JsonNode error) {
        RunError reported = RunError.of(error);
        if (stopped && reported.isAbort()) {
            // The answer was complete, and this only says that opencode was then told to exit.
            return;
        }
        lastError = reported;
        result.retryAfter(
                error.path("retryAfterMs").isNumber()
                        ? Duration.ofMillis(error.path("retryAfterMs").asLong())
                        : null);
        stepText.setLength(0);
        events.accept(new TaskEvent.Warning(reported.message()));
    }
}
