package dev.agentbridge.internal.answer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.agentbridge.model.BridgeException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Reads the JSON of answers and schemas, with every digit of their numbers. Thread-safe. */
public final class AnswerJson {
    private static final String FENCE = "```";
    private static final int DEEPEST_NESTING = 100;
    private static final JsonMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(DEEPEST_NESTING)
                            .build())
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private AnswerJson() {}

    public static <T> Optional<T> bind(String answer, Class<T> type) {
        try {
            return Optional.ofNullable(MAPPER.readValue(answer, type));
        } catch (JsonProcessingException e) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the answer cannot be bound to " + type.getName() + ": " + e.getOriginalMessage()
                            + "; make the type and the schema agree",
                    e);
        }
    }

    /** Reads a file that a person wrote, which may have a byte-order mark, comments and trailing commas. */
    static JsonNode readSchema(String text) throws JsonProcessingException {
        return MAPPER.reader()
                .withFeatures(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
                .readTree(text.replaceFirst("^\uFEFF", ""));
    }

    /** The JSON in a response: all of it or, since models add prose, its last fenced block or its outermost object. */
    static JsonNode readResponse(String response) throws JsonProcessingException {
        try {
            return MAPPER.readTree(response);
        } catch (JsonProcessingException notAllOfIt) {
            return MAPPER.readTree(lastFencedBlock(response)
                    .or(() -> outermostObject(response))
                    .orElseThrow(() -> notAllOfIt));
        }
    }

    static String describe(JsonProcessingException e) {
        JsonLocation at = e.getLocation();
        return e.getOriginalMessage()
                        .replaceFirst("(?s) \\((?:start marker|for \\w+ starting) at .*", "")
                        .replaceFirst("(?s)^Trailing token.*", "there is more than one value")
                + (at == null ? "" : ", at line " + at.getLineNr() + ", column " + at.getColumnNr());
    }

    private static Optional<String> lastFencedBlock(String text) {
        List<String> lines = text.lines().toList();
        int[] fences = IntStream.range(0, lines.size())
                .filter(i -> lines.get(i).strip().startsWith(FENCE))
                .toArray();
        return fences.length < 2
                ? Optional.empty()
                : Optional.of(
                        String.join("\n", lines.subList(fences[fences.length - 2] + 1, fences[fences.length - 1])));
    }

    private static Optional<String> outermostObject(String text) {
        int start = text.indexOf('{');
        int end = text.lastIndexOf('}');
        return start < 0 || end < start ? Optional.empty() : Optional.of(text.substring(start, end + 1));
    }
}
