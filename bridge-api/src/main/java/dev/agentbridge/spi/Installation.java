package dev.agentbridge.spi;

import static java.util.Objects.requireNonNull;

import java.util.Set;

/** What probing found out about an executable. Immutable. */
public final class Installation {
    private final String version;
    private final Set<String> features;

    private Installation(String version, Set<String> features) {
        this.version = requireNonNull(version);
        this.features = Set.copyOf(features);
    }

    /** An installation with this version, or an empty one, and features named by the adapter, such as flags. */
    public static Installation of(String version, Set<String> features) {
        return new Installation(version, features);
    }

    /** The version; empty when the agent does not tell. */
    public String version() {
        return version;
    }

    /** What the adapter found that the executable can do. */
    public Set<String> features() {
        return features;
    }
}
