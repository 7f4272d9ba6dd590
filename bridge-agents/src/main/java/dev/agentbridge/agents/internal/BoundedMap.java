package dev.agentbridge.agents.internal;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * A map that drops its oldest entries beyond a fixed size, so that an agent's output cannot use unbounded memory. Not
 * thread-safe.
 */
public final class BoundedMap<V> {
    private static final int SIZE = 64;

    private final Map<String, V> entries = new LinkedHashMap<>();

    public void put(String key, V value) {
        entries.put(Texts.bounded(key, 256), value);
        if (entries.size() > SIZE) {
            entries.remove(entries.keySet().iterator().next());
        }
    }

    public Optional<V> get(String key) {
        return Optional.ofNullable(entries.get(Texts.bounded(key, 256)));
    }

    public Optional<V> remove(String key) {
        return Optional.ofNullable(entries.remove(Texts.bounded(key, 256)));
    }
}
