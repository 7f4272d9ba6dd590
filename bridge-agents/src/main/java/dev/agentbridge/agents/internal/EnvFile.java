package dev.agentbridge.agents.internal;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A {@code .env} file, as the agents that run on Node read it. */
public final class EnvFile {
    private static final Pattern ASSIGNMENT = Pattern.compile(
            "(?m)^[\\h\uFEFF]*(?:export\\h+)?(\\w+)(?:\\h*=|:\\h)\\h*(?:\"([^\"]*)\"|'([^']*)'|`([^`]*)`|([^#\\r\\n]*))");

    private EnvFile() {}

    /** The variables of the first of these files that exists. */
    public static Map<String, String> read(Stream<Path> files) {
        Map<String, String> variables = new HashMap<>();
        files.filter(Files::isRegularFile).findFirst().map(AgentFiles::read).stream()
                .flatMap(text -> ASSIGNMENT.matcher(text).results())
                .forEach(line -> variables.put(
                        line.group(1),
                        Stream.of(line.group(2), line.group(3), line.group(4))
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElseGet(() -> line.group(5).strip())));
        return variables;
    }
}
