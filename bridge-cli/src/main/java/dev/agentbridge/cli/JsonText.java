package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.agentbridge.model.Usage;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One JSON object on one line, for the few documents that are the command line's own. */
final class JsonText {
    private final StringJoiner fields = new StringJoiner(",", "{", "}");

    /** Starts with the fields of an object that the library wrote. */
    static JsonText extending(String object) {
        JsonText json = new JsonText();
        json.fields.add(object.substring(1, object.length() - 1));
        return json;
    }

    static String array(Stream<?> documents) {
        return documents.map(Object::toString).collect(joining(",", "[", "]"));
    }

    JsonText text(String name, @Nullable Object value) {
        return raw(name, value == null ? "null" : quote(value.toString()));
    }

    JsonText name(String name, Enum<?> constant) {
        return text(name, TaskText.name(constant));
    }

    JsonText texts(String name, List<String> values) {
        return raw(name, array(values.stream().map(JsonText::quote)));
    }

    /** Adds a number, a boolean or a nested document. */
    JsonText raw(String name, Object json) {
        fields.add(quote(name) + ":" + json);
        return this;
    }

    JsonText error(String code, String message) {
        return raw("error", new JsonText().text("code", code).text("message", message));
    }

    JsonText usage(Usage usage) {
        usage.costUsd().ifPresent(cost -> raw("cost_usd", cost));
        if (usage.isPartial()) {
            raw("partial", true);
        }
        return raw("input_tokens", usage.inputTokens()).raw("output_tokens", usage.outputTokens());
    }

    @Override
    public String toString() {
        return fields.toString();
    }

    /** The same document, in which no terminal or CI runner can find a command. */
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

    private static String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }
}
