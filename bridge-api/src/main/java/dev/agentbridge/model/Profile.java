package dev.agentbridge.model;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A named way to run an agent: one entry under {@code agents} in the configuration. Immutable. */
public final class Profile {
    private final String name;
    private final String type;
    private final Map<String, Object> settings;

    private Profile(String name, String type, Map<String, Object> settings) {
        this.name = requireNonNull(name);
        this.type = requireNonNull(type);
        this.settings = Map.copyOf(settings);
    }

    /** A profile with no settings. They are added under their configuration keys, and checked like a file's. */
    public static Profile of(String name, String type) {
        return new Profile(name, type, Map.of());
    }

    /** This profile with a text setting, such as {@code model} or {@code executable}. */
    public Profile with(String key, String value) {
        return put(key, value);
    }

    /** This profile with a switch, such as {@code trust_repository}. */
    public Profile with(String key, boolean value) {
        return put(key, value);
    }

    /** This profile with a list, such as {@code args} or {@code pass_env}. */
    public Profile with(String key, List<String> values) {
        return put(key, List.copyOf(values));
    }

    /** This profile with a table, such as {@code env}. */
    public Profile with(String key, Map<String, String> values) {
        return put(key, Map.copyOf(values));
    }

    /** The name that requests use. */
    public String name() {
        return name;
    }

    /** The type of the adapter that runs it. */
    public String type() {
        return type;
    }

    /** Every setting. A value is a string, a boolean, a list of strings or a map of strings; more kinds may be added. */
    public Map<String, Object> settings() {
        return settings;
    }

    /** A text setting, if it is set. */
    public Optional<String> text(String key) {
        return settings.get(key) instanceof String text ? Optional.of(text) : Optional.empty();
    }

    /** Whether a switch is set to true. */
    public boolean flag(String key) {
        return settings.get(key) instanceof Boolean on && on;
    }

    /** A list setting; empty if it is not set. */
    @SuppressWarnings("unchecked") // Only lists of strings are ever stored.
    public List<String> list(String key) {
        return settings.get(key) instanceof List<?> list ? (List<String>) list : List.of();
    }

    /** A table setting; empty if it is not set. */
    @SuppressWarnings("unchecked") // Only maps of strings are ever stored.
    public Map<String, String> table(String key) {
        return settings.get(key) instanceof Map<?, ?> table ? (Map<String, String>) table : Map.of();
    }

    /** Whether the repository's own agent settings may be loaded. */
    public boolean trustsRepository() {
        return flag("trust_repository");
    }

    private Profile put(String key, Object value) {
        Map<String, Object> more = new HashMap<>(settings);
        more.put(key, value);
        return new Profile(name, type, more);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Profile that
                && name.equals(that.name)
                && type.equals(that.type)
                && settings.equals(that.settings);
    }

    @Override
    public int hashCode() {
        return Objects.hash(name, type, settings);
    }

    /** Leaves the settings out, since they may hold secrets. */
    @Override
    public String toString() {
        return name + " (" + type + ")";
    }
}
