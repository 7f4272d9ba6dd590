package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.CallNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.SafeText;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads what a permission request needs from its own fields, since one tool call can ask for several permissions. */
final class PermissionRequest {
    /** Any other field, such as an environment, could change what the command does. */
    private static final Set<String> ONLY_A_COMMAND = Set.of(
            "command",
            "commands",
            "description",
            "timeout",
            "workdir",
            "cwd",
            "directory",
            "is_background",
            "run_in_background");

    private PermissionRequest() {}

    /** Nothing, unless it is known exactly. */
    static List<Grant> needs(JsonNode request, Optional<Refusal> announced, AcpDialect dialect, Path directory) {
        return switch (request.path("kind").asText()) {
            case "execute" -> command(request, dialect, directory);
            case "edit" -> paths(request, Grant.EDIT);
            // opencode 1.x names the file to read only when it announces the call.
            case "read" ->
                dialect.has(Quirk.NAMES_FILES_LATE) && request.path("locations").isEmpty()
                        ? fileOf(
                                announced,
                                announced
                                        .map(Refusal::target)
                                        .map(file -> new File(file).isAbsolute() ? file : directory + "/" + file)
                                        .orElse(""))
                        : paths(request, Grant.READ);
            case "fetch" -> CallNeeds.address(Json.text(request.path("rawInput"), "url"));
            case "other" -> outsideDirectory(request.path("rawInput"), announced);
            default -> List.of();
        };
    }

    /** opencode 1.x asks on its own about a call that reaches outside its directory. */
    private static List<Grant> outsideDirectory(JsonNode input, Optional<Refusal> announced) {
        if (input.has("directories") && input.path("command").isTextual()) {
            return List.of(Grant.command(input.path("command").asText()));
        }
        return input.has("parentDir") ? fileOf(announced, Json.text(input, "filepath")) : List.of();
    }

    private static List<Grant> fileOf(Optional<Refusal> call, String file) {
        return call.filter(known -> Set.of(Refusal.READ, Refusal.EDIT).contains(known.action()))
                .map(known -> CallNeeds.paths(known.action(), List.of(file)))
                .orElse(List.of());
    }

    private static List<Grant> command(JsonNode request, AcpDialect dialect, Path directory) {
        JsonNode input = request.path("rawInput");
        JsonNode command =
                dialect.has(Quirk.TITLE_IS_COMMAND) && input.isEmpty() ? request.path("title") : input.path("command");
        if (!command.isTextual()
                || !input.propertyStream().map(Map.Entry::getKey).allMatch(ONLY_A_COMMAND::contains)) {
            return List.of();
        }
        String elsewhere = Json.text(input, "workdir", "cwd", "directory");
        return elsewhere.isEmpty() || AcpGrants.isIn(directory, elsewhere)
                ? List.of(Grant.command(command.asText()))
                : List.of(Grant.command("cd " + SafeText.shellWord(elsewhere)), Grant.command(command.asText()));
    }

    private static List<Grant> paths(JsonNode request, String kind) {
        return CallNeeds.paths(
                kind,
                Stream.of("locations", "content")
                        .flatMap(field -> request.path(field).valueStream())
                        .filter(part -> part.has("path"))
                        .map(part -> part.path("path").asText())
                        .toList());
    }
}
