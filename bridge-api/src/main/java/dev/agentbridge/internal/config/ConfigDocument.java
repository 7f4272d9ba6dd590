package dev.agentbridge.internal.config;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A configuration or a plan as it was written, with the line of each key and the problems found in it so far. */
public final class ConfigDocument {
    /** What a settings file that does not exist stands for. */
    static final String NO_SETTINGS = "{}";

    private static final int MOST_PROBLEMS_LISTED = 100;

    private record Problem(int line, String text) {}

    private final String source;
    private final BridgeException.Code code;
    private final ObjectNode root;
    private final Map<List<String>, Integer> lines = new HashMap<>();
    private final List<Problem> problems = new ArrayList<>();

    public ConfigDocument(String source, byte[] content) {
        this(source, content, "the configuration", BridgeException.Code.INVALID_CONFIG);
    }

    /** The subject and the code are those of its errors. */
    public ConfigDocument(String source, byte[] content, String subject, BridgeException.Code code) {
        this.source = source;
        this.code = code;
        try (JsonParser parser = Json.lenient().createParser(content)) {
            JsonToken first = parser.nextToken();
            if (first == null) {
                // An editor leaves a file so while it saves, and taking that for no settings would drop every deny.
                throw new BridgeException(
                        code, source + " holds no JSON value; write " + subject + " into it, or remove the file");
            }
            if (first != JsonToken.START_OBJECT) {
                throw new JsonParseException(parser, subject + " must be one JSON object");
            }
            this.root = object(parser, List.of());
            if (parser.nextToken() != null) {
                throw new JsonParseException(parser, "there is more after the closing brace");
            }
        } catch (IOException e) {
            String reason = e instanceof JsonProcessingException syntax && syntax.getLocation() != null
                    ? "line " + syntax.getLocation().getLineNr() + ": "
                            + syntax.getOriginalMessage()
                                    .replaceAll(" \\((?:start marker|for \\w+ starting) at .*|: enable `.*", "")
                    : String.valueOf(e.getMessage());
            throw new BridgeException(
                    code,
                    source + ", " + reason
                            + (reason.contains("UTF-8") ? "; save the file as UTF-8" : "; correct that line"),
                    e);
        }
    }

    public ObjectNode root() {
        return root;
    }

    public void report(List<String> path, String problem) {
        List<String> known = path;
        while (!known.isEmpty() && !lines.containsKey(known)) {
            known = known.subList(0, known.size() - 1);
        }
        problems.add(new Problem(lines.getOrDefault(known, 0), problem));
    }

    /** The file and line of a key; empty for one that the embedding program added. */
    public Optional<String> placeOf(List<String> path) {
        return Optional.ofNullable(lines.get(path)).map(line -> source + ", line " + line);
    }

    public boolean hasProblems() {
        return !problems.isEmpty();
    }

    public BridgeException failure() {
        List<String> all = new ArrayList<>();
        problems.stream()
                .sorted(Comparator.comparingInt(Problem::line).thenComparing(Problem::text))
                .limit(MOST_PROBLEMS_LISTED)
                .forEach(problem ->
                        all.add((problem.line() == 0 ? "" : "line " + problem.line() + ": ") + problem.text()));
        if (problems.size() > all.size()) {
            all.add("and " + (problems.size() - all.size()) + " more");
        }
        all.set(0, source + ", " + all.get(0));
        return new BridgeException(code, all);
    }

    static List<String> child(List<String> path, String key) {
        return Stream.concat(path.stream(), Stream.of(key)).toList();
    }

    private ObjectNode object(JsonParser parser, List<String> path) throws IOException {
        ObjectNode object = Json.object();
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            List<String> here = child(path, key);
            if (lines.put(here, parser.currentTokenLocation().getLineNr()) != null) {
                report(here, String.join(".", here) + " is set twice; remove one");
            }
            parser.nextToken();
            object.set(key, value(parser, here));
        }
        return object;
    }

    private JsonNode value(JsonParser parser, List<String> path) throws IOException {
        if (parser.currentToken() != JsonToken.START_ARRAY) {
            return parser.currentToken() == JsonToken.START_OBJECT ? object(parser, path) : Json.read(parser);
        }
        ArrayNode array = Json.array();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            List<String> here = child(path, Integer.toString(array.size()));
            lines.put(here, parser.currentTokenLocation().getLineNr());
            array.add(value(parser, here));
        }
        return array;
    }
}
