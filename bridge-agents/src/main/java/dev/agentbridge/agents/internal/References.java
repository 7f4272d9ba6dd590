package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the files that an agent's settings and instructions name. */
public final class References {
    private static final Pattern NAMING_FIELD =
            Pattern.compile("command|args|bash|notify|instructions|plugins?|.*_(file|json)");
    private static final Pattern WORD = Pattern.compile("\"([^\"]+)\"|'([^']+)'|([^\\s\"';|&=]+)");
    private static final Pattern IMPORT = Pattern.compile("(?<!\\S)@([^\\s`]+)");
    private static final int DEEPEST_IMPORT = 5;

    private References() {}

    /** The files in the commands of hooks and servers, and in the fields that name files. A relative one starts at the settings' folder. */
    public static List<Path> inSettings(JsonNode settings, Path folder, Path home) {
        return namingTexts(settings, false)
                .flatMap(text -> inCommand(text, folder, home))
                .toList();
    }

    static Stream<Path> inCommand(String text, Path folder, Path home) {
        return Stream.concat(
                        Stream.of(text),
                        WORD.matcher(text).results().map(word -> word.group().replaceAll("^[\"']|[\"']$", "")))
                .flatMap(word -> file(word, folder, home).stream());
    }

    /** The files that an instruction file takes in with {@code @path}, and those that they take in. */
    public static List<Path> importedBy(Path instructions, Path home) {
        Set<Path> found = new LinkedHashSet<>();
        List<Path> latest = List.of(instructions);
        for (int depth = 0; depth < DEEPEST_IMPORT; depth++) {
            latest = latest.stream()
                    .filter(Files::isRegularFile)
                    .flatMap(file -> IMPORT.matcher(AgentFiles.read(file))
                            .results()
                            .flatMap(name -> file(name.group(1), file.resolveSibling(""), home).stream()))
                    .filter(found::add)
                    .toList();
        }
        return List.copyOf(found);
    }

    /** The file that a text names, if there is one. */
    public static Optional<Path> file(String written, Path folder, Path home) {
        String path = written.replaceFirst("^file://", "")
                .replaceFirst("^(~|\\$HOME|\\$\\{HOME})(?=/)", Matcher.quoteReplacement(home.toString()));
        try {
            return Optional.of(folder.resolve(path).normalize()).filter(Files::isRegularFile);
        } catch (InvalidPathException noPath) {
            return Optional.empty();
        }
    }

    private static Stream<String> namingTexts(JsonNode node, boolean names) {
        return node.isTextual()
                ? Stream.of(node.asText()).filter(any -> names)
                : node.isArray()
                        ? node.valueStream().flatMap(item -> namingTexts(item, names))
                        : node.propertyStream()
                                .flatMap(field -> namingTexts(
                                        field.getValue(),
                                        NAMING_FIELD.matcher(field.getKey()).matches()));
    }
}
