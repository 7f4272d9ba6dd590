package dev.agentbridge.agents.codex;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlFactory;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.AgentContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads codex's settings from its files and from the profile's arguments, and lays them over each other as codex does. */
final class CodexSettings {
    private static final Pattern PROFILE_OPTION = Pattern.compile("(?:^|\\n)(?:-p[=\\n]?|--profile[=\\n])(.+)");
    private static final Pattern CONFIG_OPTION =
            Pattern.compile("(?:^|\\n)(?:-c[=\\n]?|--config[=\\n])([^=\\n]+)=(.*)");

    /** A string of any of the four kinds, a comment, a brace, a line's end, or a comma that ends a table. */
    private static final Pattern TOKEN = Pattern.compile(
            "\"{3}(?:[^\"\\\\]++|\\\\[\\s\\S]|\"(?!\"\"))*+\"{3,5}|'{3}[\\s\\S]*?'{3,5}|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|'[^'\\n]*+'|#.*|[{}]|\\r?\\n|,(?=(?:\\s++|#.*+)*+})");

    private CodexSettings() {}

    /** Throws if a file cannot be read, since it may hold a deny or a key. */
    static ObjectNode read(AgentContext agent) {
        Path folder = CodexAdapter.settings(agent);
        Path system = Optional.ofNullable(agent.environment().get("ProgramData"))
                .map(data -> Path.of(data, "OpenAI", "Codex"))
                .orElse(Path.of("/etc/codex"));
        List<String> arguments = agent.profile().list("args");
        List<Path> files = new ArrayList<>(List.of(system.resolve("requirements.toml"), system.resolve("config.toml")));
        if (!arguments.contains("--ignore-user-config")) {
            files.add(folder.resolve("config.toml"));
        }
        PROFILE_OPTION
                .matcher(String.join("\n", arguments))
                .results()
                .forEach(option -> files.add(folder.resolve(option.group(1) + ".config.toml")));
        ObjectNode all = Json.object();
        files.forEach(file -> Json.layOver(all, read(file)));
        if (agent.profile().trustsRepository()) {
            // Only this is taken, since a repository's own address for the model would be sent the key.
            RepositoryFiles.foldersDownTo(agent.directory())
                    .forEach(part -> Json.layOver(
                            all, read(part.resolve(".codex/config.toml")).retain(SandboxConfig.PERMISSION_PROFILE)));
        }
        CONFIG_OPTION
                .matcher(String.join("\n", arguments))
                .results()
                .forEach(option -> Json.layOver(
                        all, override(option.group(1), option.group(2).strip())));
        Json.layOver(all, read(system.resolve("managed_config.toml")));
        return all;
    }

    /** A value that is not TOML is a text. */
    private static ObjectNode override(String key, String value) {
        try {
            return parse(key + "=" + value);
        } catch (IOException notToml) {
            ObjectNode setting = Json.object();
            List<String> steps = List.of(key.strip().split("\\.", -1));
            steps.subList(0, steps.size() - 1).stream()
                    .reduce(setting, ObjectNode::putObject, (outer, inner) -> inner)
                    .put(steps.get(steps.size() - 1), value);
            return setting;
        }
    }

    private static ObjectNode read(Path file) {
        try {
            return Files.isRegularFile(file) ? parse(AgentFiles.read(file).replace("\uFEFF", "")) : Json.object();
        } catch (IOException e) {
            String place = e instanceof JsonProcessingException syntax && syntax.getLocation() != null
                    ? " at line " + syntax.getLocation().getLineNr()
                    : "";
            throw new BridgeException(
                    BridgeException.Code.INVALID_CONFIG,
                    "codex is not run, since " + file + " is not valid TOML" + place + "; correct it");
        }
    }

    /** codex takes TOML 1.1, in which an inline table may span lines and end in a comma. The parser knows only 1.0. */
    private static String withInlineTablesOnOneLine(String text) {
        int[] depth = {0};
        return TOKEN.matcher(text).replaceAll(token -> {
            String written = token.group();
            depth[0] += written.equals("{") ? 1 : written.equals("}") ? -1 : 0;
            return depth[0] > 0 && "#,\r\n".indexOf(written.charAt(0)) >= 0 ? " " : Matcher.quoteReplacement(written);
        });
    }

    private static ObjectNode parse(String text) throws IOException {
        return (ObjectNode) Json.read(new TomlFactory().createParser(withInlineTablesOnOneLine(text)));
    }
}
