package dev.agentbridge.agents.gemini;

import dev.agentbridge.agents.internal.AgentFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The owner's {@code .env} file. Gemini skips {@code ~/.gemini/.env} in a folder that it does not trust, and the sandbox hides {@code ~/.env}. */
final class EnvFile {
    private static final Pattern ASSIGNMENT = Pattern.compile(
            "(?m)^[\\h\uFEFF]*(?:export\\h+)?(\\w+)(?:\\h*=|:\\h)\\h*(?:\"([^\"]*)\"|'([^']*)'|`([^`]*)`|([^#\\r\\n]*))");

    private EnvFile() {}

    /**
     * The variables of the first file that Gemini would look for in the home.
     *
     * @param names those to take, where a final {@code *} stands for any ending
     */
    static Map<String, String> read(Path geminiFolder, List<String> names) {
        Pattern wanted = Pattern.compile(String.join("|", names).replace("*", ".*"));
        Map<String, String> variables = new HashMap<>();
        Stream.of(geminiFolder.resolve(".env"), geminiFolder.resolveSibling(".env"))
                .filter(Files::isRegularFile)
                .findFirst()
                .map(AgentFiles::read)
                .stream()
                .flatMap(text -> ASSIGNMENT.matcher(text).results())
                // GEMINI_CLI_HOME and its like would move the settings away from where the bridge has found them.
                .filter(line -> wanted.matcher(line.group(1)).matches()
                        && !line.group(1).startsWith("GEMINI_CLI_"))
                .forEach(line -> variables.put(
                        line.group(1),
                        Stream.of(line.group(2), line.group(3), line.group(4))
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElseGet(() -> line.group(5).strip())));
        return variables;
    }
}
