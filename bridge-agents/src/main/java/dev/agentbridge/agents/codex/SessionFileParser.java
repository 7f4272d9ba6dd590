package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.BoundedMap;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import java.time.Instant;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads this run's entries in one thread's session file, which codex calls a rollout. Some refusals appear only there,
 * and not in codex's output.
 */
final class SessionFileParser extends LineParser {
    private static final Pattern PATCHED_FILE =
            Pattern.compile("\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to): ((?:[^\\n\\\\]|\\\\(?!n)){1,512})");
    private static final Pattern SCRIPTED_COMMAND =
            Pattern.compile("\\bcmd\"?\\s*:\\s*(\"(?:[^\"\\\\]++|\\\\.){0,2000}+\")");
    private static final Pattern STILL_RUNNING = Pattern.compile("Process running with session ID (\\d+)");

    private static final Pattern COMMAND_RESULT = Pattern.compile("\\AChunk ID|\"chunk_id\"");

    private record Call(String command, List<String> patched, boolean escalated) {}

    /** The commands that were run outside the sandbox with success. */
    final Set<String> laterAllowed = new HashSet<>();
    /** The error that ended the thread's last turn, or an empty text. */
    String error = "";
    /** What the sandbox said when it could not start. */
    Optional<String> sandboxError = Optional.empty();

    boolean inTurn;
    boolean ranACommand;
    boolean triedToCommit;

    private final String since;
    private final SandboxDenialDetector denials;
    private final AgentResult.Builder found = AgentResult.builder();
    private final BoundedMap<Call> calls = new BoundedMap<>();
    private Usage before = Usage.NONE;
    private Usage after = Usage.NONE;
    private long firstOwnEntry;

    SessionFileParser(Instant since, SandboxDenialDetector denials) {
        // Time stamps in this form sort as text.
        this.since = new DateTimeFormatterBuilder()
                .appendInstant(3)
                .toFormatter(Locale.ROOT)
                .format(since);
        this.denials = denials;
    }

    @Override
    protected void onStdout(Line line) {
        JsonNode entry = Json.readLine(line, null);
        JsonNode payload = entry.path("payload");
        // A forked sub-agent's file opens with a copy of its parent's history.
        firstOwnEntry = Math.max(
                firstOwnEntry, payload.path("subagent_history_start_ordinal").asLong());
        if (entry.path("ordinal").asLong(firstOwnEntry) < firstOwnEntry) {
            return;
        }
        boolean earlierRun = entry.path("timestamp").asText(since).compareTo(since) < 0;
        JsonNode total = payload.path("info").path("total_token_usage");
        if (total.isObject()) {
            after = Usage.of(
                    total.path("input_tokens").asLong(),
                    total.path("output_tokens").asLong());
            before = earlierRun ? after : before;
        }
        if (earlierRun) {
            return;
        }
        String id = payload.path("call_id").asText();
        switch (payload.path("type").asText()) {
            case "function_call" ->
                calls.put(id, functionCall(Json.read(payload.path("arguments").asText())));
            case "custom_tool_call" ->
                calls.put(id, customCall(payload.path("input").asText()));
            case "function_call_output", "custom_tool_call_output" -> {
                JsonNode output = payload.path("output");
                inspectCallOutput(
                        calls.remove(id).orElse(new Call("", List.of(), false)),
                        output.isArray()
                                ? output.valueStream()
                                        .map(part -> part.path("text").asText())
                                        .collect(joining("\n"))
                                : output.asText());
            }
            case "item_completed" -> {
                if (ThreadItemReader.lackedApproval(payload.path("item"))) {
                    found.addRefusal(ThreadItemReader.refusalOf(payload.path("item")));
                }
            }
            case "task_started" -> inTurn = true;
            case "task_complete" -> {
                inTurn = false;
                error = Texts.bounded(Json.text(payload.path("error"), "message"));
            }
            default -> {}
        }
    }

    @Override
    public boolean isOver() {
        return false;
    }

    @Override
    public AgentResult result() {
        return found.usage(after.minus(before)).build();
    }

    private Call functionCall(JsonNode arguments) {
        // A call with a session id polls a command that is still running, so its output belongs to that command.
        Optional<Call> polled = arguments.has("session_id")
                ? calls.get("session " + arguments.path("session_id").asText())
                : Optional.empty();
        String command = Json.text(arguments, "cmd", "command");
        return polled.orElse(new Call(
                Texts.bounded(command),
                patched(command),
                arguments.path("sandbox_permissions").asText().equals("require_escalated")));
    }

    /** Reads a custom tool call, which is either a patch or a script that calls the other tools. */
    private static Call customCall(String input) {
        List<String> commands = SCRIPTED_COMMAND
                .matcher(input)
                .results()
                .limit(2)
                .map(literal -> Json.read(literal.group(1)).asText())
                .toList();
        return new Call(
                Texts.bounded(commands.size() == 1 ? commands.get(0) : input),
                patched(input),
                input.contains("require_escalated"));
    }

    private static List<String> patched(String text) {
        return PATCHED_FILE
                .matcher(text)
                .results()
                .limit(20)
                .map(file -> file.group(1).strip())
                .toList();
    }

    private void inspectCallOutput(Call call, String output) {
        Optional<String> rejection = RejectionMessages.reasonIn(output);
        Optional<String> notStarted = denials.failureToStart(call.command(), output);
        sandboxError = sandboxError.or(() -> notStarted);
        ranACommand |= notStarted.isEmpty() && COMMAND_RESULT.matcher(output).find();
        if (output.contains(RejectionMessages.PATCH) && !call.patched().isEmpty()) {
            found.addRefusal(ThreadItemReader.editRefusal(call.patched()));
        } else if (output.contains(RejectionMessages.ESCALATION) && call.escalated()) {
            found.addRefusal(Refusal.of(Refusal.COMMAND, call.command()));
        } else if (rejection.isPresent()) {
            RejectionMessages.refusal(call.command(), rejection.get()).ifPresent(found::addRefusal);
        } else if (call.escalated()) {
            if (output.contains("exited with code 0") && laterAllowed.size() < 100) {
                laterAllowed.add(call.command());
            }
        } else if (!call.command().isEmpty()) {
            String printed = output.replace("\\n", "\n");
            denials.refusalsIn(call.command(), printed).forEach(found::addRefusal);
            triedToCommit |= denials.refusedACommit(call.command(), printed);
        }
        Matcher running = STILL_RUNNING.matcher(Texts.bounded(output, 300));
        if (running.find()) {
            calls.put("session " + running.group(1), call);
        }
    }
}
