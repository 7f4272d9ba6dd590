package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A schema in the form that Claude Code takes. It becomes the input of a tool, so it has to describe an object, and Claude Code
 * refuses to start on anything that is not in draft 7.
 */
final class ToolSchema {
    private static final Set<String> PLAIN_KEYWORDS = Set.of(
            "type",
            "enum",
            "const",
            "required",
            "format",
            "title",
            "description",
            "default",
            "examples",
            "deprecated",
            "$comment",
            "minimum",
            "maximum",
            "multipleOf",
            "minLength",
            "maxLength",
            "minItems",
            "maxItems",
            "uniqueItems",
            "minProperties",
            "maxProperties");
    /** What Java's patterns allow and JavaScript's may not: flags, possessive repeats, and most escapes. */
    private static final Pattern NOT_PORTABLE =
            Pattern.compile("\\(\\?[^:=!]|[*+?}]\\+|\\\\[^dDwWsSbn.*+?()\\[\\]{}|^$/\\\\]");

    private ToolSchema() {}

    /** Empty if the schema has to go into the prompt. */
    static Optional<String> of(RunContext run) {
        return run.schema()
                .map(Json::read)
                .filter(schema -> schema.path("type").asText().equals("object"))
                .map(schema -> ((ObjectNode) schema).remove(List.of("$schema", "$id")))
                .filter(ToolSchema::isUnderstood)
                .map(Json::write);
    }

    private static boolean isUnderstood(JsonNode schema) {
        return schema.isBoolean()
                || (schema.isObject()
                        && schema.propertyStream()
                                .allMatch(keyword -> isUnderstood(keyword.getKey(), keyword.getValue())));
    }

    private static boolean isUnderstood(String keyword, JsonNode value) {
        return switch (keyword) {
            case "properties", "$defs", "definitions", "anyOf", "allOf", "oneOf" ->
                value.valueStream().allMatch(ToolSchema::isUnderstood);
            case "items", "additionalProperties", "not" -> isUnderstood(value);
            case "exclusiveMinimum", "exclusiveMaximum" -> value.isNumber();
            case "$ref" -> value.asText().startsWith("#/");
            case "pattern" -> !NOT_PORTABLE.matcher(value.asText()).find();
            default -> PLAIN_KEYWORDS.contains(keyword);
        };
    }
}
