package dev.agentbridge.agents.codex;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.AgentContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the owner's {@code default_permissions}, whose denied paths codex drops when it is given a sandbox mode. */
final class PermissionProfile {
    static final String KEY = "default_permissions";

    private static final Set<String> DENYING_NO_PATH = Set.of(":workspace", ":danger-full-access");
    private static final Pattern ASSIGNMENT =
            Pattern.compile("\\s*[\"']?" + KEY + "[\"']?\\s*=\\s*(.*)", Pattern.DOTALL);
    private static final Pattern NAME = Pattern.compile("([\"']?)([^\"'\\\\#]+?)\\1\\s*(?:#.*)?");
    private static final Pattern CONFIG_OPTION = Pattern.compile("^(?:-c=?|--config=)");
    private static final Pattern PROFILE_OPTION = Pattern.compile("(?:^|\\n)(?:-p[=\\n]?|--profile[=\\n])(.+)");

    private PermissionProfile() {}

    /**
     * The name of the permission profile in force. Empty if there is none, or if it denies no path, so that a sandbox
     * mode can safely replace it.
     *
     * @throws BridgeException if the settings cannot be read, or leave the name in doubt
     */
    static Optional<String> of(AgentContext agent, Path codexHome) {
        List<String> arguments = agent.profile().list("args");
        Path system = Optional.ofNullable(agent.environment().get("ProgramData"))
                .map(folder -> Path.of(folder, "OpenAI", "Codex"))
                .orElse(Path.of("/etc/codex"));
        // In codex's order of precedence, lowest first.
        List<Path> files = new ArrayList<>(List.of(system.resolve("requirements.toml"), system.resolve("config.toml")));
        if (!arguments.contains("--ignore-user-config")) {
            files.add(codexHome.resolve("config.toml"));
        }
        PROFILE_OPTION
                .matcher(String.join("\n", arguments))
                .results()
                .forEach(option -> files.add(codexHome.resolve(option.group(1) + ".config.toml")));
        if (agent.profile().trustsRepository()) {
            RepositoryFiles.foldersDownTo(agent.directory())
                    .forEach(folder -> files.add(folder.resolve(".codex/config.toml")));
        }
        List<String> names = new ArrayList<>();
        files.forEach(file -> inFile(file).ifPresent(names::add));
        arguments.forEach(argument -> assigned(CONFIG_OPTION.matcher(argument).replaceFirst(""), "the profile's args")
                .ifPresent(names::add));
        inFile(system.resolve("managed_config.toml")).ifPresent(names::add);
        return names.stream().reduce((lower, higher) -> higher).filter(name -> !DENYING_NO_PATH.contains(name));
    }

    /**
     * The profile that a settings file names. This scans lines and does not parse TOML, so it cannot tell which of two
     * different assignments is the top-level one, and throws.
     */
    private static Optional<String> inFile(Path file) {
        if (!Files.isRegularFile(file)) {
            return Optional.empty();
        }
        try {
            return new String(Files.readAllBytes(file), UTF_8)
                    .replace("\uFEFF", "")
                    .lines()
                    .flatMap(line -> assigned(line, file.toString()).stream())
                    .distinct()
                    .reduce((one, other) -> {
                        throw unclear(file.toString(), "it is set more than once");
                    });
        } catch (IOException e) {
            throw unclear(file.toString(), e.toString());
        }
    }

    private static Optional<String> assigned(String line, String source) {
        Matcher assignment = ASSIGNMENT.matcher(line);
        if (!assignment.matches()) {
            return Optional.empty();
        }
        Matcher name = NAME.matcher(assignment.group(1));
        if (!name.matches()) {
            throw unclear(source, "write its value as a plain quoted name");
        }
        return Optional.of(name.group(2));
    }

    private static BridgeException unclear(String source, String why) {
        return new BridgeException(
                BridgeException.Code.INVALID_CONFIG,
                "codex is not run, since " + KEY + " in " + source + " could not be read: " + why);
    }
}
