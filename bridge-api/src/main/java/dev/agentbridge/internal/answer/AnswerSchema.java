package dev.agentbridge.internal.answer;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import com.networknt.schema.path.PathType;
import dev.agentbridge.internal.json.Json;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Checks a JSON Schema, and answers against it. Nothing is fetched: the only other documents known are the drafts' own. Thread-safe. */
public final class AnswerSchema {
    /** Some agents take the schema as one argument, and Windows allows a command 32,767 characters. */
    private static final int LONGEST_SCHEMA = 24_000;

    private static final int LONGEST_FILE = 1 << 20;
    private static final int MOST_REASONS = 20;

    /**
     * What a response came to.
     *
     * @param answer its JSON on one line, if that fits
     * @param reasons why it does not
     */
    public record Judgement(Optional<String> answer, List<String> reasons) {
        private static Judgement rejected(List<String> reasons) {
            return new Judgement(Optional.empty(), reasons);
        }
    }

    private AnswerSchema() {}

    /** Everything that keeps a text from serving as a schema. */
    public static List<String> problems(String text) {
        if (text.length() > LONGEST_FILE) {
            return List.of(tooLong(text));
        }
        try {
            JsonNode schema = AnswerJson.readSchema(text);
            if (!schema.isObject()) {
                return List.of("the schema must be a JSON object, such as {\"type\": \"object\"}");
            }
            if (Json.write(schema).length() > LONGEST_SCHEMA) {
                return List.of(tooLong(Json.write(schema)));
            }
            SchemaRegistry registry = registry();
            String draft = schema.path("$schema").asText(SpecificationVersion.DRAFT_2020_12.getDialectId());
            List<String> mistakes = reasons(registry.getSchema(SchemaLocation.of(draft)), schema);
            if (mistakes.isEmpty()) {
                registry.getSchema(schema).initializeValidators();
            }
            return mistakes.stream()
                    .map(mistake -> "the schema is not valid: " + mistake)
                    .toList();
        } catch (JsonProcessingException e) {
            return List.of("the schema is not JSON: " + AnswerJson.describe(e));
        } catch (RuntimeException | StackOverflowError e) {
            return List.of(
                    "the schema cannot be used: " + describe(e) + "; it must stand alone, since nothing is fetched");
        }
    }

    /** A schema that has no {@link #problems}, as one line of plain JSON. */
    public static String normalize(String text) {
        try {
            return Json.write(AnswerJson.readSchema(text));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    public static Judgement judge(String schema, String response) {
        try {
            JsonNode answer = AnswerJson.readResponse(response);
            List<String> reasons = answer.isMissingNode()
                    ? List.of("it is empty")
                    : reasons(registry().getSchema(AnswerJson.readSchema(schema)), answer);
            return reasons.isEmpty()
                    ? new Judgement(Optional.of(Json.write(answer)), reasons)
                    : Judgement.rejected(reasons);
        } catch (JsonProcessingException e) {
            return Judgement.rejected(List.of("it is not JSON: " + AnswerJson.describe(e)));
        } catch (RuntimeException | StackOverflowError e) {
            return Judgement.rejected(List.of("the schema could not be applied to it: " + describe(e)));
        }
    }

    private static List<String> reasons(Schema schema, JsonNode value) {
        return schema.validate(value).stream()
                .map(error -> error.getInstanceLocation() + ": " + error.getMessage())
                .distinct()
                .limit(MOST_REASONS)
                .toList();
    }

    private static SchemaRegistry registry() {
        SchemaRegistryConfig settings = SchemaRegistryConfig.builder()
                .locale(Locale.ROOT)
                .pathType(PathType.JSON_PATH)
                .regularExpressionFactory(new TimedPatterns())
                .build();
        // The library carries the drafts, and reads them from its own jar.
        return SchemaRegistry.withDefaultDialect(
                SpecificationVersion.DRAFT_2020_12,
                registry -> registry.schemaRegistryConfig(settings)
                        .schemaLoader(loader -> loader.fetchRemoteResources(false)
                                .allow(address ->
                                        address.toString().matches("https?://json-schema\\.org/draft[\\w/-]+#?"))));
    }

    private static String describe(Throwable e) {
        return e instanceof StackOverflowError
                ? "it refers to itself without end, or a pattern is too deep"
                : String.valueOf(e.getMessage()).lines().findFirst().orElse("");
    }

    private static String tooLong(String text) {
        return "the schema has " + text.length() + " characters, past the limit of " + LONGEST_SCHEMA + "; shorten it";
    }
}
