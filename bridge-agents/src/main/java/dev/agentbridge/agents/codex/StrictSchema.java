package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A schema in the form that codex can pass on. It asks OpenAI for strict output, which takes only a part of JSON Schema and
 * fails the whole turn on anything else.
 */
final class StrictSchema {
    private static final Set<String> PLAIN_KEYWORDS = Set.of(
            "type",
            "enum",
            "const",
            "title",
            "description",
            "required",
            "$ref",
            "pattern",
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
            "minItems",
            "maxItems");

    private StrictSchema() {}

    /** The schema with each object closed to further properties; empty if it needs more than that, as one with an optional property does. */
    static Optional<ObjectNode> of(RunContext run) {
        return run.schema()
                .map(Json::read)
                .filter(schema -> schema.path("type").asText().equals("object") && !schema.has("anyOf"))
                .map(schema -> ((ObjectNode) schema).remove(List.of("$schema", "$id")))
                .filter(StrictSchema::close);
    }

    /** Closes the objects in place, and returns whether the schema is strict then. */
    private static boolean close(JsonNode node) {
        if (!(node instanceof ObjectNode schema)
                || Stream.of("type", "anyOf", "$ref").noneMatch(schema::has)) {
            return false;
        }
        List<String> types = schema.path("type").isArray()
                ? Json.texts(schema.path("type"))
                : List.of(schema.path("type").asText());
        if (types.contains("object")) {
            Set<String> names = schema.path("properties")
                    .propertyStream()
                    .map(Map.Entry::getKey)
                    .collect(toSet());
            if (names.isEmpty() || !names.equals(Set.copyOf(Json.texts(schema.path("required"))))) {
                return false;
            }
            schema.putIfAbsent("additionalProperties", BooleanNode.FALSE);
        }
        return (!types.contains("array") || schema.has("items"))
                && (!schema.has("$ref") || schema.size() == 1)
                && schema.propertyStream().allMatch(keyword -> switch (keyword.getKey()) {
                    case "properties", "$defs", "definitions", "anyOf" ->
                        keyword.getValue().valueStream().allMatch(StrictSchema::close);
                    case "items" -> close(keyword.getValue());
                    case "additionalProperties" -> keyword.getValue().equals(BooleanNode.FALSE);
                    default -> PLAIN_KEYWORDS.contains(keyword.getKey());
                });
    }
}
