package dev.agentbridge.agents.opencode;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.agents.internal.References;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The owner's opencode settings, weakest first, with {@code {env:NAME}} and {@code {file:PATH}} filled in. Immutable. */
final class OpenCodeSettings {
    private static final Pattern REFERENCE = Pattern.compile("\\{(env|file):([^}]+)}");

    private final RunContext run;
    private final List<JsonNode> sources = new ArrayList<>();
    private final Map<Path, String> includedFiles = new HashMap<>();
    private final List<Path> namedFiles = new ArrayList<>();

    /** The paths are the files and folders that hold them, and the text lies on top of those. */
    OpenCodeSettings(RunContext run, List<Path> paths, String content) {
        this.run = run;
        paths.stream()
                .flatMap(path -> Stream.of(
                        path,
                        path.resolve("config.json"),
                        path.resolve("opencode.json"),
                        path.resolve("opencode.jsonc")))
                .filter(Files::isRegularFile)
                .forEach(file -> add(AgentFiles.read(file), file.resolveSibling("")));
        add(content, run.home());
    }

    /** The files whose text is a part of the settings, with that text. opencode does not start without them. */
    Map<Path, String> includedFiles() {
        return includedFiles;
    }

    List<Path> namedFiles() {
        return namedFiles;
    }

    /** The strongest value of a top-level setting, or none. */
    String text(String name) {
        return last(sources.stream().map(source -> Json.text(source, name)));
    }

    /** Every model that the settings name anywhere. */
    Stream<String> models() {
        return sources.stream()
                .flatMap(source ->
                        Stream.of("model", "small_model").flatMap(name -> source.findValuesAsText(name).stream()));
    }

    Stream<String> providers() {
        return entries().map(Map.Entry::getKey);
    }

    /** An option of a provider, as either version writes it. */
    String option(String provider, String name) {
        return last(of(provider)
                .flatMap(entry -> Stream.of(entry.path("options"), entry.path("settings")))
                .map(options -> Json.text(options, name)));
    }

    String address(String provider) {
        return ModelKeys.first(option(provider, "baseURL"), last(of(provider).map(entry -> Json.text(entry, "api"))));
    }

    /** The addresses of single models too. */
    Stream<String> allAddresses(String provider) {
        return of(provider).flatMap(entry -> entry.findValuesAsText("baseURL").stream());
    }

    Stream<String> keyVariables(String provider) {
        return of(provider).flatMap(entry -> Json.texts(entry.path("env")).stream());
    }

    Map<String, String> headers(String provider) {
        Map<String, String> headers = new HashMap<>();
        of(provider)
                .flatMap(entry -> Stream.of(entry.at("/options/headers"), entry.path("headers")))
                .forEach(table -> table.forEachEntry((name, value) -> headers.put(name, value.asText())));
        return headers;
    }

    private void add(String text, Path folder) {
        JsonNode source = Json.readLenient(REFERENCE
                .matcher(text.replace("\uFEFF", "").replaceAll("(?m)^\\h*//.*", ""))
                .replaceAll(reference -> {
                    String value = reference.group(1).equals("env")
                            ? run.environment().getOrDefault(reference.group(2), "")
                            : include(reference.group(2), folder);
                    return Matcher.quoteReplacement(
                            new String(JsonStringEncoder.getInstance().quoteAsString(value)));
                }));
        sources.add(source);
        namedFiles.addAll(References.inSettings(source, folder, run.home()));
    }

    private String include(String written, Path folder) {
        return References.file(written, folder, run.home())
                .map(file ->
                        includedFiles.computeIfAbsent(file, AgentFiles::read).strip())
                .orElse("");
    }

    private Stream<JsonNode> of(String provider) {
        return entries().filter(entry -> entry.getKey().equals(provider)).map(Map.Entry::getValue);
    }

    private Stream<Map.Entry<String, JsonNode>> entries() {
        return sources.stream()
                .flatMap(source -> Stream.of("provider", "providers")
                        .flatMap(key -> source.path(key).propertyStream()));
    }

    private static String last(Stream<String> texts) {
        return texts.filter(text -> !text.isEmpty()).reduce("", (weaker, stronger) -> stronger);
    }
}
