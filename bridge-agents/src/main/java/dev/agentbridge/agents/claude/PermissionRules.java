package dev.agentbridge.agents.claude;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.CallNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.RunContext;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Claude Code's permission rules: the owner's, and those that a run's grants become. */
final class PermissionRules {
    private static final Pattern COMMAND_PATTERN = Pattern.compile("[*\\\\]|^\\s|\\s$");
    private static final Pattern PATH_PATTERN = Pattern.compile("[*?\\[\\]{}\\\\]|\\s$");
    private static final Pattern DRIVE = Pattern.compile("([A-Za-z]):[\\\\/]");
    private static final Pattern RULE = Pattern.compile("(?s)([\\w-]+)(?:\\((.*)\\))?");

    private static final Pattern DOT_SEGMENT = Pattern.compile("/\\.\\.?(?:/|$)");
    // Both the server and the tool must be named: "mcp__server" alone would allow every tool of that server.
    private static final Pattern MCP_TOOL = Pattern.compile("mcp__[\\w-]+?__[\\w-]+");
    private static final Pattern BUILT_IN_TOOL = Pattern.compile("[A-Z][A-Za-z0-9]*");
    /** These need a person each time, whatever the rules allow. */
    private static final Set<String> INTERACTIVE_TOOLS = Set.of(ToolCalls.QUESTION, "ExitPlanMode");

    private final JsonNode permissions;

    /** Reads the rules in the owner's settings. The bridge uses them only to give advice; Claude Code enforces them. */
    PermissionRules(JsonNode settings) {
        this.permissions = settings.path("permissions");
    }

    static Optional<GrantOption> exactOption(Refusal refusal) {
        Optional<String> resource = refusal.resources().stream().findFirst();
        return switch (refusal.action()) {
            case Refusal.COMMAND ->
                resource.filter(PermissionRules::isLiteralCommand)
                        .map(command -> GrantOption.of(
                                Grant.command(command),
                                "exactly this command, as often as the agent likes in one run"));
            case Refusal.EDIT ->
                resource.filter(PermissionRules::isLiteralPath)
                        .map(file -> GrantOption.of(new Grant(Grant.EDIT, file), "changing exactly this file"));
            case Refusal.READ ->
                resource.filter(PermissionRules::isReadablePath)
                        .map(path -> GrantOption.of(
                                new Grant(Grant.READ, path),
                                "reading this file, or everything in it if it is a directory"));
            case Refusal.NETWORK ->
                resource.flatMap(CallNeeds::hostOf)
                        .map(host -> GrantOption.of(
                                new Grant(Grant.HOST, host), "fetching any address on exactly this host, on any port"));
            case Refusal.TOOL ->
                resource.filter(PermissionRules::isGrantableTool).map(PermissionRules::toolOption);
            default -> Optional.empty();
        };
    }

    /** Built-in tools such as Skill and PowerShell can run commands, and so may one that a later version adds. */
    private static GrantOption toolOption(String tool) {
        boolean wide = !MCP_TOOL.matcher(tool).matches() && !tool.equals("WebSearch");
        return GrantOption.of(
                        new Grant(Grant.TOOL, tool),
                        "every call of exactly this tool, with any input" + (wide ? ", which may run any command" : ""))
                .withWide(wide);
    }

    /** The run's grants for {@code --settings}. In {@code --allowedTools}, a command's text could split into more rules. */
    static Optional<String> settingsFor(RunContext run) {
        List<String> allow = new ArrayList<>();
        run.granted(Grant.COMMAND)
                .forEach(command -> allow.add(rule("Bash", require(command, PermissionRules::isLiteralCommand))));
        run.granted(Grant.EDIT)
                .forEach(file -> allow.add(rule("Edit", inRule(require(file, PermissionRules::isLiteralPath)))));
        run.granted(Grant.DIR)
                .forEach(directory ->
                        allow.add(rule("Edit", inRule(require(directory, PermissionRules::isLiteralPath)) + "/**")));
        run.granted(Grant.READ)
                .forEach(path -> allow.add(rule("Read", inRule(require(path, PermissionRules::isReadablePath)))));
        run.granted(Grant.HOST)
                .forEach(host ->
                        allow.add(rule("WebFetch", "domain:" + require(host, CallNeeds.HOST.asMatchPredicate()))));
        run.granted(Grant.TOOL).forEach(tool -> allow.add(require(tool, PermissionRules::isGrantableTool)));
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
        String written = inRule(path);
        return written.startsWith("//") && !PATH_PATTERN.matcher(written).find();
    }

    /** A rule writes an absolute path with two slashes, and {@code C:\src} as {@code //c/src}. It cannot name a network share. */
    private static String inRule(String path) {
        Matcher drive = DRIVE.matcher(path);
        return drive.lookingAt() && File.separatorChar == '\\'
                ? "//" + drive.group(1).toLowerCase(Locale.ROOT) + "/"
                        + path.substring(drive.end()).replace('\\', '/')
                : "/" + path;
    }

    boolean allowsEveryCommand() {
        return Json.texts(permissions.path("allow")).stream().anyMatch(Set.of("Bash", "Bash(*)", "*")::contains);
    }

    /** The owner's "ask" rule that covers this call, if there is one. Such a rule takes priority over any grant. */
    Optional<String> askRuleCovering(Refusal refusal) {
        Set<String> tools =
                refusal.action().equals(Refusal.EDIT) ? Set.of("Edit", "Write") : Set.of(refusal.permission());
        String subject = switch (refusal.action()) {
            case Refusal.NETWORK ->
                "domain:" + CallNeeds.hostOf(refusal.target()).orElse("");
            case Refusal.READ, Refusal.EDIT -> inRule(refusal.target());
            default -> refusal.target();
        };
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
                                            .collect(Collectors.collectingAndThen(joining(".*"), subject::matches)));
                })
                .findFirst();
    }

    /** Rejects "." and ".." segments, which would hide from the owner what the grant really opens. */
    private static boolean isReadablePath(String path) {
        return isLiteralPath(path) && !DOT_SEGMENT.matcher(inRule(path)).find();
    }

    /**
     * Whether a {@code tool} grant may name this tool. It may not where a narrower kind of grant exists, as for Bash or
     * Edit.
     */
    private static boolean isGrantableTool(String tool) {
        return MCP_TOOL.matcher(tool).matches()
                || (BUILT_IN_TOOL.matcher(tool).matches()
                        && ToolCalls.action(tool).equals(Refusal.TOOL)
                        && !INTERACTIVE_TOOLS.contains(tool));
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
