package dev.agentbridge.agents.acp;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.CallNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.TaskEvent;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What is known of one tool call, which the protocol describes a few fields at a time. */
final class ToolCall {
    private static final int LONGEST_DETAIL = 160 * 1024;

    private static final Set<String> ONLY_A_COMMAND =
            Set.of("command", "commands", "workdir", "cwd", "description", "timeout");

    final String id;
    boolean asked;

    private String kind = "";
    private String title = "";
    private String command = "";
    private String target = "";
    private String input = "";
    private boolean announced;
    private boolean started;

    ToolCall(String id) {
        this.id = Texts.bounded(id, 256);
    }

    void update(JsonNode fields, AcpDialect dialect) {
        JsonNode raw = fields.path("rawInput");
        JsonNode words = raw.path("command");
        started |= fields.path("status").asText().equals("in_progress");
        kind = latest(kind, fields.path("kind").asText());
        title = latest(title, fields.path("title").asText());
        command = latest(
                command,
                words.isArray()
                        ? Json.texts(words).stream().map(SafeText::shellWord).collect(joining(" "))
                        : words.asText());
        if (command.isEmpty() && kind.equals("execute") && dialect.has(Quirk.TITLE_IS_COMMAND)) {
            command = title;
        }
        // Copilot announces the path as the model wrote it, and makes it absolute only when it asks.
        String location = fields.path("locations").path(0).path("path").asText();
        target = latest(
                target.isEmpty() || (CallNeeds.isRooted(location) && !CallNeeds.isRooted(target)) ? location : target,
                Json.text(raw, "url", "path", "filePath", "filepath", "file_path"));
        String described = describe(fields);
        input = described.isEmpty() ? input : Texts.bounded(described, LONGEST_DETAIL);
    }

    Refusal refusal() {
        String named = target.isEmpty() ? title : target;
        return switch (kind) {
            case "execute" -> Refusal.of(Refusal.COMMAND, command.isEmpty() ? title : command);
            case "edit", "delete", "move" -> Refusal.of(Refusal.EDIT, named);
            case "read" -> Refusal.of(Refusal.READ, named);
            case "fetch" -> Refusal.of(Refusal.NETWORK, named);
            default -> Refusal.of(Refusal.TOOL, title);
        };
    }

    /** The full text to show the owner: from the permission request itself, or else from the call's earlier updates. */
    String detail(JsonNode request) {
        String described = describe(request);
        return !described.isEmpty() ? described : input.isEmpty() ? (title + "\n" + textIn(request)).strip() : input;
    }

    /** Whether this is a read whose file neither the request nor an update has named yet. */
    boolean isUnnamedRead(JsonNode request) {
        return kind.equals("read")
                && !started
                && target.isEmpty()
                && request.path("locations").isEmpty();
    }

    /** The protocol has no kind for starting a sub-agent, and agents use the one for thinking. */
    boolean isSubAgent() {
        return kind.equals("think");
    }

    /** Why a call failed, which agents put in its output or in its content. */
    static String errorIn(JsonNode update) {
        String error = Json.text(update.path("rawOutput"), "error", "message");
        return error.isEmpty() ? textIn(update) : error;
    }

    /** Returns the command once, as soon as it is known, so that it is reported only once. */
    Optional<String> takeCommand() {
        boolean fresh = !announced && !command.isEmpty();
        announced |= fresh;
        return fresh ? Optional.of(command) : Optional.empty();
    }

    /** The protocol has no field for a command's exit code, and some agents put it into the raw output. */
    Optional<TaskEvent> exitIn(JsonNode update) {
        return Stream.of("exit", "exit_code", "exitCode")
                .map(update.path("rawOutput")::findPath)
                .filter(code -> code.isIntegralNumber() && !command.isEmpty())
                .findFirst()
                .map(code -> new TaskEvent.CommandExit(command, code.asInt()));
    }

    private static String textIn(JsonNode fields) {
        return fields.path("content")
                .valueStream()
                .map(part -> part.path("content").path("text").asText())
                .collect(joining("\n"))
                .strip();
    }

    private static String describe(JsonNode fields) {
        String diffs = fields.path("content")
                .valueStream()
                .filter(part -> part.path("type").asText().equals("diff"))
                .map(part ->
                        Texts.diff(part.path("path").asText(), Json.text(part, "oldText"), Json.text(part, "newText")))
                .collect(joining());
        JsonNode raw = fields.path("rawInput");
        if (raw.path("command").isTextual()
                && raw.propertyStream().map(Map.Entry::getKey).allMatch(ONLY_A_COMMAND::contains)) {
            String directory = Json.text(raw, "workdir", "cwd");
            return diffs + raw.path("command").asText() + (directory.isEmpty() ? "" : "\n(in " + directory + ")");
        }
        String patch = diffs.isEmpty() ? Json.text(raw, "diff") : diffs;
        return raw.isEmpty() || (!patch.isEmpty() && !raw.has("command")) ? patch : patch + Json.write(raw);
    }

    private static String latest(String known, String update) {
        return Texts.bounded(update.isEmpty() ? known : update);
    }
}
