package dev.agentbridge.agents.agy;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ProviderErrors;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads agy's print mode, where neither the exit code nor the status SUCCESS proves that a run finished. */
final class PrintParser extends LineParser {
    private static final Set<String> FIELDS = Set.of(
            "event",
            "conversation_id",
            "step_update",
            "result",
            "state",
            "step_type",
            "text_delta",
            "usage",
            "input_tokens",
            "output_tokens",
            "tool_info",
            "name",
            "parameters",
            "CommandLine",
            "Path",
            "TargetFile",
            "error",
            "message",
            "status",
            "response",
            "num_turns",
            "denied_actions",
            "action",
            "finished_reason");
    private static final Pattern DENIED_STEP =
            Pattern.compile("(?s)permission check failed for (\\w{1,64})(?: \"(.*)\")?.*");
    private static final Pattern DENIED_NOTICE = Pattern.compile("\"(\\w{1,64})\" permission");
    private static final List<String> OUTAGES = List.of("UNAVAILABLE ", "INTERNAL ");
    private static final Pattern RESET = Pattern.compile("Resets in ((?:\\d+[dhms]){1,4})");

    private final Consumer<TaskEvent> events;
    private final Usage earlierUsage;
    private final AgentResult.Builder result = AgentResult.builder();
    private final Set<String> deniedActions = new TreeSet<>();
    private final StringBuilder pendingText = new StringBuilder();
    private @Nullable Usage stepUsage;
    private JsonNode ending = MissingNode.getInstance();
    private String stderrError = "";
    private boolean timeoutNoticed;

    PrintParser(Consumer<TaskEvent> events, Usage earlierUsage) {
        this.events = events;
        this.earlierUsage = earlierUsage;
    }

    @Override
    protected void onStdout(Line line) {
        JsonNode event = Json.readLine(line, FIELDS);
        switch (event.path("event").asText()) {
            case "init" -> result.conversationId(event.path("conversation_id").asText());
            case "step_update" -> step(event.path("step_update"));
            case "result" -> end(event.path("result"));
            case "" -> {
                if (event.has("status") && event.has("num_turns")) {
                    end(event);
                }
            }
            default -> {}
        }
    }

    @Override
    protected void onStderr(Line line) {
        String text = Texts.bounded(line.text());
        timeoutNoticed |= text.startsWith("[agy] print timeout after");
        Matcher denied = DENIED_NOTICE.matcher(text);
        if (text.contains("auto-denied") && denied.find()) {
            deny(denied.group(1));
        } else if (text.startsWith("AGY_ERROR: ")) {
            JsonNode error = Json.read(text.substring("AGY_ERROR: ".length()));
            stderrError = error.path("status").asText() + " "
                    + error.path("short_error").asText();
        } else if (stderrError.isEmpty()
                && (text.startsWith("error: ")
                        || text.toLowerCase(Locale.ROOT).startsWith("authentication required"))) {
            stderrError = text;
        } else if (text.contains("conversation \"") && text.endsWith("not found")) {
            events.accept(new TaskEvent.Warning(text));
        }
    }

    @Override
    public boolean isOver() {
        return !ending.isMissingNode();
    }

    @Override
    public AgentResult result() {
        AgentResult seen = result.build();
        AgentResult.Builder all = seen.toBuilder();
        deniedActions.stream()
                .filter(action -> seen.refusals().stream()
                        .noneMatch(refusal -> refusal.permission().equals(action)))
                .forEach(action -> all.addRefusal(refusal(action, "")));

        String status = ending.path("status").asText();
        String reason = Json.text(ending, "finished_reason");
        String error = Json.text(ending, "error");
        boolean succeeded = status.equals("SUCCESS") && reason.isEmpty();
        boolean stderrRepeatsError =
                !error.isEmpty() && stderrError.startsWith("error: ") && stderrError.contains(error);
        String reportedText = succeeded || stderrRepeatsError ? error : (error + " " + stderrError).strip();
        Failure reported = ProviderErrors.classify(reportedText, 0);
        // agy retries an exhausted quota until it times out, so check for a quota error before checking for a timeout.
        if (reported.cause() != Failure.Cause.AGENT_ERROR) {
            Matcher reset = RESET.matcher(reported.message());
            return ProviderErrors.report(all, reportedText, 0)
                    .retryAfter(reset.find() ? Durations.parse(reset.group(1)).orElse(null) : null)
                    .build();
        }
        if (timeoutNoticed || reason.equals("print_timeout") || error.contains("timeout waiting for response")) {
            return all.timedOut(true).build();
        }
        if (!deniedActions.isEmpty() || !seen.refusals().isEmpty()) {
            return all.failure(new Failure(Failure.Cause.REFUSED, "agy was denied an action, which ends its turn"))
                    .build();
        }
        if (isOver() && !succeeded) {
            String message = error.isEmpty() ? "agy ended with the status " + Texts.bounded(status, 64) : error;
            // agy marks an exhausted quota as "retryable" too, so only the status identifies an outage.
            return ProviderErrors.report(all, message, OUTAGES.stream().anyMatch(stderrError::startsWith) ? 503 : 0)
                    .build();
        }
        return all.finished(succeeded && ending.path("num_turns").asInt(1) > 0).build();
    }

    private void step(JsonNode step) {
        String state = step.path("state").asText();
        if (step.path("step_type").asText().equals("agent_response")) {
            Texts.append(pendingText, step.path("text_delta").asText());
            if (!state.equals("ACTIVE")) {
                endMessage();
            }
        }
        if (!state.equals("ACTIVE") && step.has("usage")) {
            // Add up the steps, since the count in the final result includes earlier runs of the conversation.
            stepUsage = usage(step).plus(requireNonNullElse(stepUsage, Usage.NONE));
            report(stepUsage);
        }
        JsonNode tool = step.path("tool_info");
        String command = Json.text(tool.path("parameters"), "CommandLine");
        Matcher denied = DENIED_STEP.matcher(
                Texts.bounded(tool.path("error").path("message").asText()));
        if (state.equals("ERROR") && denied.matches()) {
            Refusal refusal = refusal(
                    denied.group(1),
                    command.isEmpty() ? requireNonNullElse(denied.group(2), "") : Texts.bounded(command));
            result.addRefusal(refusal);
            events.accept(new TaskEvent.Refused(refusal));
        } else if (state.equals("ACTIVE") && !command.isEmpty()) {
            events.accept(new TaskEvent.Command(command));
        } else if (state.equals("DONE")
                && Texts.containsAny(tool.path("name").asText(), List.of("edit", "write", "replace"))) {
            events.accept(new TaskEvent.FileChange(Json.text(tool.path("parameters"), "Path", "TargetFile")));
        }
    }

    private void end(JsonNode last) {
        ending = last;
        endMessage();
        result.conversationId(last.path("conversation_id").asText());
        if (!last.path("response").asText().isBlank()
                || last.path("status").asText().equals("SUCCESS")) {
            result.answer(last.path("response").asText().stripTrailing());
        }
        last.path("denied_actions").forEach(denied -> deny(denied.path("action").asText()));
        if (stepUsage == null) {
            report(usage(last).minus(earlierUsage));
        }
    }

    @Override
    protected void onEnd() {
        endMessage();
        result().refusals().stream()
                .filter(refusal -> refusal.target().isEmpty())
                .forEach(refusal -> events.accept(new TaskEvent.Refused(refusal)));
    }

    private void endMessage() {
        String said = pendingText.toString().strip();
        pendingText.setLength(0);
        if (!said.isEmpty()) {
            result.answer(said);
            events.accept(new TaskEvent.Message(said));
        }
    }

    private void deny(String action) {
        if (deniedActions.size() < 100) {
            deniedActions.add(Texts.bounded(action, 64));
        }
    }

    private void report(Usage total) {
        result.usage(total);
        events.accept(new TaskEvent.UsageReport(total));
    }

    private static Usage usage(JsonNode holder) {
        return Usage.of(
                holder.path("usage").path("input_tokens").asLong(),
                holder.path("usage").path("output_tokens").asLong());
    }

    private static Refusal refusal(String action, String target) {
        String kind = switch (action) {
            case "command" -> Refusal.COMMAND;
            case "write_file" -> Refusal.EDIT;
            case "read_file" -> Refusal.READ;
            case "read_url" -> Refusal.NETWORK;
            default -> Refusal.TOOL;
        };
        return Refusal.of(kind, target).withNeed(action, List.of());
    }
}
