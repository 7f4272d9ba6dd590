package dev.agentbridge.agents.claude;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Claude Code's permission rules: the owner's, and those that a run's grants become. */
final class Rules {
    private static final Pattern COMMAND_PATTERN = Pattern.compile("[*\\\\]|^\\s|\\s$");
    private static final Pattern PATH_PATTERN = Pattern.compile("[*?\\[\\]{}\\\\]|\\s$");
    private static final Pattern RULE = Pattern.compile("(?s)(\\w+)(?:\\((.*)\\))?");

    private final JsonNode permissions;

    private Rules(JsonNode permissions) {
        this.permissions = permissions;
    }

    /** The owner's rules; none when their file is missing or unreadable, since they serve only for advice. */
    static Rules read(Path settingsDirectory) {
        try {
            return new Rules(Json.read(Json.lenient(), Files.readString(settingsDirectory.resolve("settings.json")))
                    .path("permissions"));
        } catch (IOException none) {
            return new Rules(Json.object());
        }
    }

    static Optional<GrantOption> exactOption(Refusal refusal) {
        if (refusal.resources().isEmpty()) {
            return Optional.empty();
        }
        String resource = refusal.resources().get(0);
        if (refusal.action().equals(Refusal.COMMAND) && isLiteralCommand(resource)) {
            return Optional.of(GrantOption.of(
                    Grant.command(resource), "exactly this command, as often as the agent likes in one run"));
        }
        return refusal.action().equals(Refusal.EDIT) && isLiteralPath(resource)
                ? Optional.of(GrantOption.of(new Grant(Grant.EDIT, resource), "changing exactly this file"))
                : Optional.empty();
    }

    /** The run's grants for {@code --settings}. In {@code --allowedTools}, a command's text could split into more rules. */
    static Optional<String> settingsFor(RunContext run) {
        List<String> allow = new ArrayList<>();
        run.granted(Grant.COMMAND)
                .forEach(command -> allow.add(rule("Bash", require(command, Rules::isLiteralCommand))));
        run.granted(Grant.EDIT).forEach(file -> allow.add(rule("Edit", "/" + require(file, Rules::isLiteralPath))));
        run.granted(Grant.DIR)
                .forEach(directory -> allow.add(rule("Edit", "/" + require(directory, Rules::isLiteralPath) + "/**")));
        if (allow.isEmpty()) {
            return Optional.empty();
        }
        if (run.profile().list("args").stream()
                .anyMatch(argument -> argument.equals("--settings") || argument.startsWith("--settings="))) {
            throw new BridgeException(
                    BridgeException.Code.GRANT_REFUSED,
                    "the profile's args have --settings, which a grant needs for itself; move those settings into Claude Code's settings.json");
        }
        ObjectNode granted = Json.object().set("allow", Json.array(allow));
        granted.set("additionalDirectories", Json.array(run.granted(Grant.DIR)));
        return Optional.of(Json.write(Json.object().set("permissions", granted)));
    }

    static boolean isLiteralPath(String path) {
        return path.startsWith("/") && !PATH_PATTERN.matcher(path).find();
    }

    boolean allowsEveryCommand() {
        return Json.texts(permissions.path("allow")).stream().anyMatch(Set.of("Bash", "Bash(*)", "*")::contains);
    }

    /** An "ask" rule of the owner's that covers this call, and so beats an allow. */
    Optional<String> overriding(Refusal refusal) {
        Set<String> tools =
                refusal.action().equals(Refusal.EDIT) ? Set.of("Edit", "Write") : Set.of(refusal.permission());
        return Json.texts(permissions.path("ask")).stream()
                .filter(rule -> {
                    Matcher parts = RULE.matcher(rule);
                    return parts.matches()
                            && tools.contains(parts.group(1))
                            && (parts.group(2) == null
                                    || Stream.of(parts.group(2)
                                                    .replace(":*", "*")
                                                    .split("\\*", -1))
                                            .map(Pattern::quote)
                                            .collect(Collectors.collectingAndThen(
                                                    joining(".*"), refusal.target()::matches)));
                })
                .findFirst();
    }

    private static boolean isLiteralCommand(String command) {
        return !command.isEmpty() && !COMMAND_PATTERN.matcher(command).find();
    }

    private static String require(String value, Predicate<String> isLiteral) {
        if (!isLiteral.test(value)) {
            throw new BridgeException(
                    BridgeException.Code.GRANT_REFUSED,
                    "Claude Code would read " + value + " as a pattern, so it cannot be granted exactly");
        }
        return value;
    }

    private static String rule(String tool, String content) {
        return tool + "(" + content.replace("(", "\\(").replace(")", "\\)") + ")";
    }
}
