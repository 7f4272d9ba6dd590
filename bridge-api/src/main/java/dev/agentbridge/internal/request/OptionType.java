package dev.agentbridge.internal.request;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.agentbridge.internal.config.Section;
import dev.agentbridge.internal.json.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A kind of value that an option can have. Immutable.
 *
 * @param suffix what the name of its JSON field ends in
 * @param unset what the JSON has where the option is not set
 * @param masking applies a function to each text in a value
 * @param inPlan reads a value from one of a plan's objects, by its key
 */
record OptionType<T>(
        String suffix,
        JsonNode unset,
        Function<T, JsonNode> writer,
        Function<JsonNode, T> reader,
        BiFunction<T, UnaryOperator<String>, T> masking,
        BiFunction<Section, String, Optional<T>> inPlan) {

    static final OptionType<String> TEXT = new OptionType<>(
            "",
            NullNode.instance,
            TextNode::valueOf,
            JsonNode::asText,
            (text, mask) -> mask.apply(text),
            Section::text);
    static final OptionType<List<String>> TEXTS = new OptionType<>(
            "",
            Json.array(),
            Json::array,
            Json::texts,
            (texts, mask) -> texts.stream().map(mask).toList(),
            Section::list);
    static final OptionType<Map<String, String>> TABLE = new OptionType<>(
            "",
            Json.object(),
            OptionType::writeTable,
            json -> json.propertyStream()
                    .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().asText())),
            (table, mask) ->
                    table.entrySet().stream().collect(toMap(Map.Entry::getKey, entry -> mask.apply(entry.getValue()))),
            (plan, key) -> Optional.of(plan.table(key)));
    static final OptionType<Boolean> FLAG =
            plain("", BooleanNode.FALSE, BooleanNode::valueOf, JsonNode::asBoolean, Section::flag);
    static final OptionType<Integer> COUNT = plain(
            "",
            NullNode.instance,
            IntNode::valueOf,
            JsonNode::asInt,
            (plan, key) -> plan.number(key).map(count -> (int) Math.max(-1, Math.min(count, Integer.MAX_VALUE))));
    static final OptionType<Duration> TIME = plain(
            "_ms",
            NullNode.instance,
            time -> LongNode.valueOf(time.toMillis()),
            json -> Duration.ofMillis(json.asLong()),
            Section::duration);
    static final OptionType<Path> PATH = plain(
            "",
            NullNode.instance,
            path -> TextNode.valueOf(path.toString()),
            json -> Path.of(json.asText()),
            (plan, key) -> plan.text(key).map(Path::of));

    static <E extends Enum<E>> OptionType<E> oneOf(Class<E> constants) {
        return plain(
                "",
                NullNode.instance,
                constant -> TextNode.valueOf(Json.name(constant)),
                json -> Json.constant(constants, json),
                (plan, key) -> plan.choice(key, constants));
    }

    static <E extends Enum<E>> OptionType<Set<E>> someOf(Class<E> constants) {
        return plain(
                "",
                Json.array(),
                chosen -> Json.array(chosen.stream().sorted().map(Json::name).toList()),
                json -> Set.copyOf(Json.list(json, name -> Json.constant(constants, name))),
                (plan, key) -> plan.choices(key, constants));
    }

    /** A type whose values hold no free text. */
    private static <T> OptionType<T> plain(
            String suffix,
            JsonNode unset,
            Function<T, JsonNode> writer,
            Function<JsonNode, T> reader,
            BiFunction<Section, String, Optional<T>> inPlan) {
        return new OptionType<>(suffix, unset, writer, reader, (value, mask) -> value, inPlan);
    }

    private static JsonNode writeTable(Map<String, String> table) {
        ObjectNode json = Json.object();
        table.forEach(json::put);
        return json;
    }
}
