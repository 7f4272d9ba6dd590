package dev.agentbridge.agents.codex;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Recent;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import dev.agentbridge.spi.RunContext;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** This run's part of codex's session file, which is the only place where every refusal shows. */
final class Rollout extends LineParser {
    static final String PATCH_REJECTED = "patch rejected: ";
    static final String ESCALATION_REJECTED = "approval policy is Never; reject command";

    private static final Set<String> FIELDS = Set.of(
            "timestamp",
            "type",
            "payload",
            "call_id",
            "arguments",
            "input",
            "output",
            "text",
            "info",
            "total_token_usage",
            "input_tokens",
            "output_tokens");
    private static final Pattern PATCHED_FILE =
            Pattern.compile("\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to): ((?:[^\\n\\\\]|\\\\(?!n)){1,512})");
    private static final Pattern SCRIPTED_COMMAND =
            Pattern.compile("\\bcmd\"?\\s*:\\s*(\"(?:[^\"\\\\]++|\\\\.){0,2000}+\")");
    private static final Pattern STILL_RUNNING = Pattern.compile("Process running with session ID (\\d+)");

    private record Call(String command, List<String> patched, boolean escalated) {}

    private final String since;
    private final SandboxSigns signs;
    private final AgentResult.Builder found = AgentResult.builder();
    private final Recent<Call> calls = new Recent<>();
    private final Set<String> laterAllowed = new HashSet<>();
    private Usage before = Usage.NONE;
    private Usage after = Usage.NONE;

    Rollout(Instant since, SandboxSigns signs) {
        // Time stamps in this form sort as text.
        this.since = new DateTimeFormatterBuilder()
                .appendInstant(3)
                .toFormatter(Locale.ROOT)
                .format(since);
        this.signs = signs;
    }

    static Optional<Rollout> read(Path sessions, String thread, RunContext run, SandboxSigns signs) {
        Optional<File> file = find(sessions.toFile(), "-" + thread + ".jsonl", 3);
        if (file.isEmpty()) {
            if (signs.guardsFiles()) {
                run.warn("codex's session file was not found, so a refused write may have gone unnoticed");
            }
            return Optional.empty();
        }
        Rollout rollout = new Rollout(run.startedAt(), signs);
        try (InputStream in = new FileInputStream(file.get())) {
            rollout.parse(in, InputStream.nullInputStream());
        } catch (IOException e) {
            run.warn("codex's session file could not be read, so a refused write may have gone unnoticed: "
                    + e.getMessage());
        }
        return Optional.of(rollout);
    }

    /** Adds what the output left out, and names what it left unnamed. */
    AgentResult complete(AgentResult seen) {
        List<Refusal> here = found.build().refusals();
        Stream<Refusal> onlyThere = seen.refusals().stream()
                .filter(refusal -> here.stream()
                        .noneMatch(other -> other.action().equals(refusal.action())
                                && (refusal.target().isEmpty()
                                        ? !other.isSuspected()
                                        : other.target().equals(refusal.target())
                                                && other.reason() == refusal.reason())));
        List<Refusal> all = Stream.concat(here.stream(), onlyThere)
                .filter(refusal -> !(refusal.isSuspected() && laterAllowed.contains(refusal.target())))
                .toList();
        Usage own = after.minus(before);
        return seen.toBuilder()
                .refusals(all)
                .usage(own.totalTokens() > 0 ? own : seen.usage())
                .build();
    }

    @Override
    protected void onStdout(Line line) {
        JsonNode entry = Json.readLine(line.bytes(), FIELDS);
        JsonNode payload = entry.path("payload");
        boolean earlierRun = entry.path("timestamp").asText(since).compareTo(since) < 0;
        JsonNode total = payload.path("info").path("total_token_usage");
        if (total.isObject()) {
            after = Usage.of(
                    total.path("input_tokens").asLong(),
                    total.path("output_tokens").asLong());
            before = earlierRun ? after : before;
        }
        if (earlierRun || !entry.path("type").asText().equals("response_item")) {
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
                judge(
                        calls.remove(id).orElse(new Call("", List.of(), false)),
                        output.isArray()
                                ? output.valueStream()
                                        .map(part -> part.path("text").asText())
                                        .collect(joining("\n"))
                                : output.asText());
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
        return found.build();
    }

    private Call functionCall(JsonNode arguments) {
        // A later call reads on in a command that was still running.
        Optional<Call> polled = arguments.has("session_id")
                ? calls.get("session " + arguments.path("session_id").asText())
                : Optional.empty();
        String command = Json.text(arguments, "cmd", "command");
        return polled.orElse(new Call(
                Texts.bounded(command),
                patched(command),
                arguments.path("sandbox_permissions").asText().equals("require_escalated")));
    }

    /** A patch, or a script that calls the other tools. */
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

    private void judge(Call call, String output) {
        if (output.contains(PATCH_REJECTED) && !call.patched().isEmpty()) {
            found.addRefusal(Items.edit(call.patched()));
        } else if (output.contains(ESCALATION_REJECTED) && call.escalated()) {
            found.addRefusal(Refusal.of(Refusal.COMMAND, call.command()));
        } else if (call.escalated()) {
            if (output.contains("exited with code 0") && laterAllowed.size() < 100) {
                laterAllowed.add(call.command());
            }
        } else if (!call.command().isEmpty()) {
            signs.in(call.command(), output.replace("\\n", "\n")).forEach(found::addRefusal);
        }
        Matcher running = STILL_RUNNING.matcher(Texts.bounded(output, 300));
        if (running.find()) {
            calls.put("session " + running.group(1), call);
        }
    }

    /** Looks through year, month and day folders, newest first. */
    private static Optional<File> find(File folder, String ending, int depth) {
        List<String> names = Arrays.asList(requireNonNullElse(folder.list(), new String[0]));
        if (depth == 0) {
            return names.stream()
                    .filter(name -> name.endsWith(ending))
                    .max(Comparator.naturalOrder())
                    .map(name -> new File(folder, name));
        }
        return names.stream()
                .sorted(Comparator.reverseOrder())
                .flatMap(name -> find(new File(folder, name), ending, depth - 1).stream())
                .findFirst();
    }
}
