package dev.agentbridge.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import dev.agentbridge.model.Usage;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One JSON object on one line, for the few documents that are the command line's own. It uses Jackson's generator, since starting an
 * {@code ObjectMapper} would take longer than most commands run.
 */
final class JsonObject {
    private static final JsonFactory FACTORY = new JsonFactory();

    private interface Writing {
        void to(JsonGenerator json) throws IOException;
    }

    private final List<Writing> fields = new ArrayList<>();

    /** Starts with the fields of an object that the library wrote. */
    static JsonObject extending(String object) {
        return new JsonObject().add(json -> {
            try (JsonParser parser = FACTORY.createParser(object)) {
                parser.nextToken();
                // Token by token, so that the numbers of a typed answer keep every digit.
                while (parser.nextToken() != null && !parser.getParsingContext().inRoot()) {
                    json.copyCurrentEventExact(parser);
                }
            }
        });
    }

    /** An array of documents, each of which gives its JSON as its {@code toString}. */
    static String array(Stream<?> documents) {
        return write(json -> {
            json.writeStartArray();
            for (Object document : documents.toList()) {
                json.writeRawValue(document.toString());
            }
            json.writeEndArray();
        });
    }

    JsonObject text(String name, @Nullable Object value) {
        return add(json -> json.writeStringField(name, value == null ? null : value.toString()));
    }

    JsonObject name(String name, Enum<?> constant) {
        return text(name, FrontEnds.name(constant));
    }

    JsonObject texts(String name, List<String> values) {
        return add(json -> {
            json.writeFieldName(name);
            json.writeArray(values.toArray(String[]::new), 0, values.size());
        });
    }

    JsonObject number(String name, long value) {
        return add(json -> json.writeNumberField(name, value));
    }

    JsonObject flag(String name, boolean value) {
        return add(json -> json.writeBooleanField(name, value));
    }

    /** Adds a nested document, which gives its JSON as its {@code toString}. */
    JsonObject document(String name, Object document) {
        return add(json -> {
            json.writeFieldName(name);
            json.writeRawValue(document.toString());
        });
    }

    JsonObject error(String code, String message) {
        return document("error", new JsonObject().text("code", code).text("message", message));
    }

    JsonObject usage(Usage usage) {
        usage.costUsd().ifPresent(cost -> add(json -> json.writeNumberField("cost_usd", cost)));
        if (usage.isPartial()) {
            flag("partial", true);
        }
        return number("input_tokens", usage.inputTokens()).number("output_tokens", usage.outputTokens());
    }

    @Override
    public String toString() {
        return write(json -> {
            json.writeStartObject();
            for (Writing field : fields) {
                field.to(json);
            }
            json.writeEndObject();
        });
    }

    /** The same document with further characters escaped, so that no terminal or CI runner can find a command in it. */
    static String inert(String document) {
        StringBuilder safe = new StringBuilder(document.length());
        for (int i = 0; i < document.length(); i++) {
            char c = document.charAt(i);
            if (c >= 0x7f || (c == '#' && document.startsWith("#", i + 1))) {
                safe.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                safe.append(c);
            }
        }
        return safe.toString();
    }

    private JsonObject add(Writing field) {
        fields.add(field);
        return this;
    }

    private static String write(Writing document) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = FACTORY.createGenerator(text)) {
            document.to(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }
}
