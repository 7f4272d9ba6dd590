package dev.agentbridge.internal.config;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.Setting;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One object of a configuration or a plan. It reports a value of the wrong type, and finally every key that was never read, as unknown. */
public final class Section {
    private final ConfigDocument document;
    private final JsonNode node;
    private final List<String> path;
    private final Set<String> asked = new LinkedHashSet<>();
    private final List<Section> children = new ArrayList<>();

    public Section(ConfigDocument document, JsonNode node, List<String> path) {
        this.document = document;
        this.node = node;
        this.path = path;
    }

    public List<String> keys() {
        return node.properties().stream().map(Map.Entry::getKey).toList();
    }

    Section section(String key) {
        JsonNode value = value(key, "an object", JsonNode::isObject).orElse(Json.object());
        Section child = new Section(document, value, ConfigDocument.child(path, key));
        children.add(child);
        return child;
    }

    /** The objects in a list. */
    public List<Section> sections(String key) {
        JsonNode list = value(
                        key,
                        "a list of objects",
                        value -> value.isArray() && value.valueStream().allMatch(JsonNode::isObject))
                .orElse(Json.array());
        List<Section> items = IntStream.range(0, list.size())
                .mapToObj(i -> new Section(
                        document,
                        list.get(i),
                        ConfigDocument.child(ConfigDocument.child(path, key), Integer.toString(i))))
                .toList();
        children.addAll(items);
        return items;
    }

    Optional<String> placeOf(String key) {
        return document.placeOf(ConfigDocument.child(path, key));
    }

    public Optional<String> text(String key) {
        return value(key, "a text", JsonNode::isTextual).map(JsonNode::asText);
    }

    public Optional<Boolean> flag(String key) {
        return value(key, "true or false", JsonNode::isBoolean).map(JsonNode::asBoolean);
    }

    public <E extends Enum<E>> Optional<E> choice(String key, Class<E> type) {
        List<String> names = Stream.of(type.getEnumConstants()).map(Json::name).toList();
        return value(key, "one of " + String.join(", ", names), value -> names.contains(value.asText()))
                .map(value -> Json.constant(type, value));
    }

    public <E extends Enum<E>> Optional<Set<E>> choices(String key, Class<E> type) {
        List<String> names = Stream.of(type.getEnumConstants()).map(Json::name).toList();
        return value(
                        key,
                        "a list of any of " + String.join(", ", names),
                        value -> value.isArray() && value.valueStream().allMatch(name -> names.contains(name.asText())))
                .map(value -> Set.copyOf(Json.list(value, name -> Json.constant(type, name))));
    }

    public Optional<Long> number(String key) {
        return value(
                        key,
                        "a whole number, without quotes",
                        value -> value.isIntegralNumber() && value.canConvertToLong())
                .map(JsonNode::asLong);
    }

    public long number(String key, long fallback) {
        return number(key).orElse(fallback);
    }

    Duration duration(String key, Duration fallback) {
        return duration(key).orElse(fallback);
    }

    public Optional<Duration> duration(String key) {
        Function<JsonNode, Optional<Duration>> parse = value ->
                Durations.parse(value.asText()).filter(duration -> !duration.isZero() && duration.toDays() <= 365);
        return value(
                        key,
                        "a duration such as 90s, 10m or 1h, of at most a year",
                        value -> parse.apply(value).isPresent())
                .flatMap(parse);
    }

    public Optional<List<String>> list(String key) {
        return value(key, "a list of texts", value -> value.isArray() && allTexts(value))
                .map(Json::texts);
    }

    /** An object whose values are texts. */
    public Map<String, String> table(String key) {
        Section table = section(key);
        Map<String, String> texts = new HashMap<>();
        table.keys().forEach(name -> table.text(name).ifPresent(text -> texts.put(name, text)));
        return texts;
    }

    /** A list of absolute paths, each of which may start with {@code ~}. */
    Optional<List<Path>> paths(String key, Map<String, String> environment) {
        Optional<List<Path>> paths = list(key)
                .map(written -> written.stream()
                        .map(path -> Platform.expand(path.replace("\0", ""), environment))
                        .toList());
        paths.orElse(List.of()).stream()
                .filter(path -> !path.isAbsolute())
                .forEach(path -> report(key, "must list absolute paths, which \"" + path + "\" is not"));
        return paths;
    }

    List<Integer> numbers(String key) {
        return value(
                        key,
                        "a list of whole numbers, without quotes",
                        value -> value.isArray()
                                && value.valueStream()
                                        .allMatch(number -> number.isIntegralNumber() && number.canConvertToInt()))
                .map(value -> Json.list(value, JsonNode::asInt))
                .orElse(List.of());
    }

    /** The profile with this setting added, if it is there and valid. */
    Profile addTo(Profile profile, Setting setting) {
        Function<JsonNode, Profile> add = value -> with(profile, setting.key(), value);
        return value(
                        setting.key(),
                        setting.expected(),
                        value -> Optional.ofNullable(add.apply(value).settings().get(setting.key()))
                                .filter(setting::accepts)
                                .isPresent())
                .map(add)
                .orElse(profile);
    }

    public void report(String key, String problem) {
        List<String> here = ConfigDocument.child(path, key);
        document.report(here, String.join(".", here) + " " + problem);
    }

    /** Reports a key that is known, but not allowed here. */
    public void refuse(String key, String why) {
        asked.add(key);
        report(key, why);
    }

    void acceptAllKeys() {
        asked.addAll(keys());
    }

    public void reportUnknownKeys() {
        for (String key : keys()) {
            if (!asked.contains(key)) {
                report(key, "is not a known key; the nearest is \"" + Spelling.nearest(key, asked) + "\"");
            }
        }
        children.forEach(Section::reportUnknownKeys);
    }

    public Optional<JsonNode> value(String key, String expected, Predicate<JsonNode> fits) {
        asked.add(key);
        if (!node.hasNonNull(key)) {
            return Optional.empty();
        }
        if (!fits.test(node.get(key))) {
            report(key, "must be " + expected);
            return Optional.empty();
        }
        return Optional.of(node.get(key));
    }

    private static Profile with(Profile profile, String key, JsonNode value) {
        return allTexts(value) ? ProfileJson.with(profile, key, value) : profile;
    }

    private static boolean allTexts(JsonNode container) {
        return container.valueStream().allMatch(JsonNode::isTextual);
    }
}
