package dev.agentbridge.spi;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.Profile;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** A profile key that an adapter accepts, and the values it takes. Immutable. */
public final class Setting {
    private final String key;
    private final String expected;
    private final Predicate<Object> test;

    private Setting(String key, String expected, Predicate<Object> test) {
        this.key = requireNonNull(key);
        this.expected = expected;
        this.test = test;
    }

    /** A key that takes true or false. */
    public static Setting flag(String key) {
        return new Setting(key, "true or false", Boolean.class::isInstance);
    }

    /** A key that takes any text but an empty one. */
    public static Setting text(String key) {
        return new Setting(key, "a text that is not empty", value -> value instanceof String text && !text.isBlank());
    }

    /** A key that takes one of these words. */
    public static Setting choice(String key, List<String> words) {
        return new Setting(key, "one of " + String.join(", ", words), List.copyOf(words)::contains);
    }

    /** A key that takes a list of texts. */
    public static Setting list(String key) {
        return new Setting(key, "a list of texts", List.class::isInstance);
    }

    /** A key that takes an object whose values are texts. */
    public static Setting table(String key) {
        return new Setting(key, "an object whose values are texts", Map.class::isInstance);
    }

    /** The key. */
    public String key() {
        return key;
    }

    /** The values that it takes, in words. */
    public String expected() {
        return expected;
    }

    /** Whether it takes this value, which is of a type that {@link Profile#settings()} holds. */
    public boolean accepts(Object value) {
        return test.test(value);
    }
}
