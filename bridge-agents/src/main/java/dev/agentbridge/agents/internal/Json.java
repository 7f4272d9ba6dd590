package dev.agentbridge.agents.internal;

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
import dev.agentbridge.spi.LineParser;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of agents' output and settings. It avoids {@code ObjectMapper}, whose start-up would double the time of a
 * short command. For the same reason, never call {@code toString()} on a node.
 */
public final class Json {
    /** Accepts comments and trailing commas, as files written by hand have them. */
    public static final JsonFactory LENIENT = JsonFactory.builder()
            .enable(
                    JsonReadFeature.ALLOW_JAVA_COMMENTS,
                    JsonReadFeature.ALLOW_YAML_COMMENTS,
                    JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();

    private static final JsonFactory STRICT =
            JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    private static final int MOST_VALUES_IN_A_LINE = 20_000;

    private Json() {}

    public static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    public static ArrayNode array(List<String> texts) {
        ArrayNode array = JsonNodeFactory.instance.arrayNode();
        texts.forEach(array::add);
        return array;
    }

    public static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    /** Merges the higher settings into the lower ones, table by table. */
    public static void layOver(ObjectNode lower, JsonNode higher) {
        higher.forEachEntry((name, value) -> {
            if (value.isObject() && lower.get(name) instanceof ObjectNode table) {
                layOver(table, value);
            } else {
                lower.set(name, value);
            }
        });
    }

    /** The first of these fields that holds a text that is not empty, or an empty text. */
    public static String text(JsonNode node, String... fields) {
        return Stream.of(fields)
                .map(field -> node.path(field).textValue())
                .filter(text -> text != null && !text.isEmpty())
                .findFirst()
                .orElse("");
    }

    /** The sum of the numbers in these fields. */
    public static long sum(JsonNode node, String... fields) {
        return Stream.of(fields).mapToLong(field -> node.path(field).asLong()).sum();
    }

    /** The one value in this text, or a missing node when it is not valid JSON. */
    public static JsonNode read(String text) {
        return read(STRICT, text, new BoundedTreeReader(null, Integer.MAX_VALUE));
    }

    /** Like {@link #read(String)}, for text that was written by hand. */
    public static JsonNode readLenient(String text) {
        return read(LENIENT, text, new BoundedTreeReader(null, Integer.MAX_VALUE));
    }

    /** The tree of a parser for any syntax, which is then closed. */
    public static JsonNode read(JsonParser parser) throws IOException {
        try (parser) {
            return new BoundedTreeReader(null, Integer.MAX_VALUE).document(parser);
        }
    }

    /**
     * One line of an agent's output as a tree of bounded size, or a missing node when it is not a JSON object.
     *
     * @param fields the names to keep at any depth, or null for all; other values are skipped without being decoded
     */
    public static JsonNode readLine(LineParser.Line line, @Nullable Set<String> fields) {
        ByteBuffer bytes = line.bytes();
        int start = bytes.position();
        // After a zero byte, Jackson would take the line for UTF-16.
        if (bytes.remaining() < 2 || bytes.get(start) != '{' || bytes.get(start + 1) == 0) {
            return MissingNode.getInstance();
        }
        try (JsonParser parser = STRICT.createParser(bytes.array(), bytes.arrayOffset() + start, bytes.remaining())) {
            return new BoundedTreeReader(fields, MOST_VALUES_IN_A_LINE).document(parser);
        } catch (IOException notJsonInUtf8) {
            // One stray byte in a command's output must not cost the event that carries it.
            return read(STRICT, line.text(), new BoundedTreeReader(fields, MOST_VALUES_IN_A_LINE));
        }
    }

    /** One line of ASCII. A missing node is written as null. */
    public static String write(JsonNode node) {
        StringWriter text = new StringWriter();
        try (JsonParser tokens = node.traverse();
                JsonGenerator out = STRICT.createGenerator(text)) {
            while (tokens.nextToken() != null) {
                if (tokens.hasToken(JsonToken.NOT_AVAILABLE)) {
                    out.writeNull();
                } else {
                    out.copyCurrentEvent(tokens);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static JsonNode read(JsonFactory syntax, String text, BoundedTreeReader reader) {
        try (JsonParser parser = syntax.createParser(text)) {
            return reader.document(parser);
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }
}
