package dev.agentbridge.internal.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * Reads and writes Jackson trees without an {@code ObjectMapper}, whose start-up would double the time of a short
 * command. For the same reason, never call {@code toString()} on a node.
 */
public final class Json {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final JsonFactory STRICT =
            JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    private Json() {}

    /** Accepts comments and trailing commas, as files written by hand have them. */
    public static JsonFactory lenient() {
        return JsonFactory.builder()
                .enable(
                        JsonReadFeature.ALLOW_JAVA_COMMENTS,
                        JsonReadFeature.ALLOW_YAML_COMMENTS,
                        JsonReadFeature.ALLOW_TRAILING_COMMA)
                .build();
    }

    public static ObjectNode object() {
        return NODES.objectNode();
    }

    public static ArrayNode array() {
        return NODES.arrayNode();
    }

    public static ArrayNode array(Collection<String> texts) {
        ArrayNode array = array();
        texts.forEach(array::add);
        return array;
    }

    public static <T> ArrayNode array(Collection<T> items, Function<T, JsonNode> encoder) {
        ArrayNode array = array();
        items.forEach(item -> array.add(encoder.apply(item)));
        return array;
    }

    /** A value that is valid JSON already, and is written as it stands, so that its numbers keep every digit. */
    public static JsonNode verbatim(String json) {
        return NODES.pojoNode(json);
    }

    public static <T> List<T> list(JsonNode array, Function<JsonNode, T> decoder) {
        List<T> items = new ArrayList<>();
        array.forEach(item -> items.add(decoder.apply(item)));
        return List.copyOf(items);
    }

    public static List<String> texts(JsonNode array) {
        return list(array, JsonNode::asText);
    }

    /** The first of these fields that holds a text that is not empty, or an empty text. */
    public static String text(JsonNode node, String... fields) {
        for (String field : fields) {
            String text = node.path(field).textValue();
            if (text != null && !text.isEmpty()) {
                return text;
            }
        }
        return "";
    }

    /** The name of an enum constant in JSON. */
    public static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    public static <E extends Enum<E>> E constant(Class<E> type, JsonNode name) {
        return Enum.valueOf(type, name.asText().toUpperCase(Locale.ROOT));
    }

    /** The one value in this text, or a missing node when it is not valid JSON. */
    public static JsonNode read(String text) {
        return read(STRICT, text);
    }

    public static JsonNode read(JsonFactory factory, String text) {
        try (JsonParser parser = factory.createParser(text)) {
            JsonNode root = parser.nextToken() == null ? MissingNode.getInstance() : read(parser);
            return parser.nextToken() == null ? root : MissingNode.getInstance();
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }

    /** Counts the values at any depth, up to the first syntax error, without building them. */
    public static boolean hasMoreValuesThan(int most, String text) {
        int values = 0;
        try (JsonParser parser = STRICT.createParser(text)) {
            for (JsonToken token = parser.nextValue(); token != null && values <= most; token = parser.nextValue()) {
                values += token.isStructEnd() ? 0 : 1;
            }
            return values > most;
        } catch (IOException notJson) {
            return values > most;
        }
    }

    /** The value that starts at the parser's current token. */
    public static JsonNode read(JsonParser parser) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                ObjectNode object = object();
                while (parser.nextValue() != JsonToken.END_OBJECT) {
                    object.set(parser.currentName(), read(parser));
                }
                yield object;
            }
            case START_ARRAY -> {
                ArrayNode array = array();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    array.add(read(parser));
                }
                yield array;
            }
            case VALUE_STRING -> NODES.textNode(parser.getText());
            case VALUE_NUMBER_INT ->
                parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                        ? NODES.numberNode(parser.getBigIntegerValue())
                        : NODES.numberNode(parser.getLongValue());
            case VALUE_NUMBER_FLOAT -> NODES.numberNode(parser.getDoubleValue());
            case VALUE_TRUE, VALUE_FALSE -> NODES.booleanNode(parser.getBooleanValue());
            default -> NODES.nullNode();
        };
    }

    /** One line of ASCII. */
    public static String write(JsonNode node) {
        return write(node, false);
    }

    /** Several lines of ASCII, for a file that people read. */
    public static String writeIndented(JsonNode node) {
        return write(node, true);
    }

    private static String write(JsonNode node, boolean indented) {
        StringWriter text = new StringWriter();
        try (JsonParser tokens = node.traverse();
                JsonGenerator out = STRICT.createGenerator(text)) {
            if (indented) {
                out.useDefaultPrettyPrinter();
            }
            while (tokens.nextToken() != null) {
                switch (tokens.currentToken()) {
                    case VALUE_EMBEDDED_OBJECT -> out.writeRawValue(String.valueOf(tokens.getEmbeddedObject()));
                    case NOT_AVAILABLE -> out.writeNull();
                    default -> out.copyCurrentEventExact(tokens);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }
}
