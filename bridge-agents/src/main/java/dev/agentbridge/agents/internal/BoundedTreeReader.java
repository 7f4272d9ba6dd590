package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds one tree from a token stream, keeping only the wanted fields and at most so many nested values. */
public final class BoundedTreeReader {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final @Nullable Set<String> fields;
    private int nodesLeft;

    public BoundedTreeReader(@Nullable Set<String> fields, int mostNodes) {
        this.fields = fields;
        this.nodesLeft = mostNodes;
    }

    JsonNode document(JsonParser parser) throws IOException {
        if (parser.nextToken() == null) {
            return MissingNode.getInstance();
        }
        JsonNode root = value(parser);
        return parser.nextToken() == null ? root : MissingNode.getInstance();
    }

    /** The value that starts at the current token. */
    public JsonNode value(JsonParser parser) throws IOException {
        nodesLeft--;
        return switch (parser.currentToken()) {
            case START_OBJECT -> object(parser);
            case START_ARRAY -> array(parser);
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

    private JsonNode object(JsonParser parser) throws IOException {
        // The outermost fields say what an event is, so they are kept even after the limit on values is reached.
        int floor = parser.getParsingContext().getNestingDepth() == 1 ? -100 : 0;
        ObjectNode object = NODES.objectNode();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            if (nodesLeft > floor && (fields == null || fields.contains(name))) {
                object.set(name, value(parser));
            } else {
                parser.skipChildren();
            }
        }
        return object;
    }

    private JsonNode array(JsonParser parser) throws IOException {
        ArrayNode array = NODES.arrayNode();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            if (nodesLeft > 0) {
                array.add(value(parser));
            } else {
                parser.skipChildren();
            }
        }
        return array;
    }
}
