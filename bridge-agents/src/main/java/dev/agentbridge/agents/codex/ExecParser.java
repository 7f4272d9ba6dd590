package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@code codex exec --json}. */
final class ExecParser extends LineParser {
    private static final Set<String> FIELDS = Set.of(
            "type",
            "thread_id",
            "item",
            "id",
            "text",
            "message",
            "error",
            "command",
            "exit_code",
            "status",
            "changes",
            "path",
            "server",
            "tool",
            "usage",
            "input_tokens",
            "output_tokens");
    private static final Set<String> WITH_OUTPUT =
            Stream.concat(FIELDS.stream(), Stream.of("aggregated_output")).collect(toSet());
    private static final String TOOL_ERROR = "codex_core::tools::router: error=";

    private final AgentResult.Builder result = AgentResult.builder();
    private final Consumer<TaskEvent> events;
    private final Usage earlierUsage;
    private final ThreadItemReader items;
    private final AgentResult.Builder unexplained = AgentResult.builder();
    private final Set<Refusal> onStderr = new LinkedHashSet<>();
    private @Nullable JsonNode retriedError;
    private boolean approvalFailed;
    private boolean declined;
    private boolean hasSubAgents;
    private boolean over;

    ExecParser(Consumer<TaskEvent> events, SandboxDenialDetector denials, Usage earlierUsage) {
        this.events = events;
        this.earlierUsage = earlierUsage;
        this.items = new ThreadItemReader(result, events, denials);
    }

    @Override
    protected void onStdout(Line line) {
        JsonNode event = Json.readLine(line, FIELDS);
        if (event.has("type")) {
            retriedError = null;
        }
        switch (event.path("type").asText()) {
            case "thread.started" ->
                result.conversationId(event.path("thread_id").asText());
            case "turn.started" -> end(false);
            case "item.started" -> items.started(event.path("item"));
            case "item.completed" -> completed(withOutputIfRelevant(event.path("item"), line));
            case "error" -> {
                retriedError = event;
                events.accept(new TaskEvent.Warning(event.path("message").asText()));
            }
            case "turn.failed" -> {
                end(true);
                TurnErrors.report(result, event.path("error"));
            }
            case "turn.completed" -> {
                // The count covers the whole thread, but none of its sub-agents.
                Usage usage = Usage.of(
                                event.path("usage").path("input_tokens").asLong(),
                                event.path("usage").path("output_tokens").asLong())
                        .minus(earlierUsage);
                result.usage(hasSubAgents ? usage.asPartial() : usage);
                events.accept(new TaskEvent.UsageReport(usage));
                end(true);
            }
            default -> {}
        }
    }

    @Override
    protected void onStderr(Line line) {
        String text = Texts.withoutColour(line.text());
        int at = text.indexOf(TOOL_ERROR);
        if (at < 0) {
            return;
        }
        String error = text.substring(at + TOOL_ERROR.length());
        approvalFailed |= error.contains("approval request failed");
        if (error.startsWith(RejectionMessages.PATCH) || error.startsWith(RejectionMessages.ESCALATION)) {
            refuseWithoutTarget(
                    Refusal.of(error.startsWith(RejectionMessages.PATCH) ? Refusal.EDIT : Refusal.COMMAND, ""));
        } else {
            RejectionMessages.reasonIn(error)
                    .flatMap(reason -> RejectionMessages.refusal("", reason))
                    .ifPresent(this::refuseWithoutTarget);
        }
    }

    @Override
    protected void onEnd() {
        if (!over && retriedError != null) {
            TurnErrors.report(result, retriedError);
        }
    }

    private void refuseWithoutTarget(Refusal refusal) {
        onStderr.add(refusal);
        events.accept(new TaskEvent.Refused(refusal));
    }

    @Override
    public boolean isOver() {
        return over;
    }

    @Override
    public AgentResult result() {
        AgentResult seen = result.build();
        AgentResult.Builder all = seen.toBuilder();
        unexplained
                .build()
                .refusals()
                .forEach(refusal ->
                        all.addRefusal(approvalFailed ? refusal.withReason(Refusal.Reason.NEEDS_APPROVAL) : refusal));
        onStderr.forEach(all::addRefusal);
        if (declined
                && seen.failure()
                        .filter(failure -> failure.cause() != Failure.Cause.NO_OUTPUT)
                        .isEmpty()) {
            all.failure(new Failure(Failure.Cause.REFUSED, "codex declined an action"));
        }
        return all.build();
    }

    /**
     * Reads the item again with its command's output, if that could reveal a refusal. The output is most of the stream,
     * so skipping it otherwise saves most of the time.
     */
    private static JsonNode withOutputIfRelevant(JsonNode item, Line line) {
        return item.path("exit_code").isNull() || SandboxDenialDetector.mayContainDenial(line.bytes())
                ? Json.readLine(line, WITH_OUTPUT).path("item")
                : item;
    }

    private void completed(JsonNode item) {
        items.completed(item, true);
        hasSubAgents |= item.path("type").asText().equals("collab_tool_call");
        String status = item.path("status").asText();
        if (status.equals("declined") || status.equals("denied")) {
            declined = true;
            items.refuse(ThreadItemReader.refusalOf(item));
        } else if (status.equals("failed")
                && (item.has("changes")
                        || (item.path("exit_code").isNull()
                                && Json.text(item, "aggregated_output").isEmpty()))) {
            // The call failed without running. It stays a suspected refusal unless stderr confirms that it lacked an
            // approval.
            Refusal suspected = ThreadItemReader.refusalOf(item).withReason(Refusal.Reason.SUSPECTED);
            unexplained.addRefusal(suspected);
            events.accept(new TaskEvent.Refused(suspected));
        }
    }

    private void end(boolean ended) {
        over = ended;
        result.finished(ended).failure(null);
    }
}
