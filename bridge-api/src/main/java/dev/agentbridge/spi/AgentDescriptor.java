package dev.agentbridge.spi;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The fixed facts about a kind of agent. Immutable. */
public final class AgentDescriptor {
    private final Builder values;

    private AgentDescriptor(Builder values) {
        this.values = values;
    }

    /** Starts a descriptor whose program has the same name as its type. */
    public static Builder builder(String type) {
        return new Builder(type);
    }

    /** The name that a profile's {@code type} uses. */
    public String type() {
        return values.type;
    }

    /** The default program. Where there is one, a profile named after the type exists without any configuration. */
    public Optional<String> executable() {
        return Optional.ofNullable(values.executable);
    }

    /** What to do when the program is missing. */
    public String installHint() {
        return values.installHint;
    }

    /** The profile keys of this adapter's own. */
    public List<Setting> settings() {
        return values.settings;
    }

    /** The kinds of grant that it can apply, narrowest first. */
    public List<String> grantKinds() {
        return values.grantKinds;
    }

    /** The vendor's environment variables, which the agent inherits. A final {@code *} stands for any ending. */
    public List<String> variables() {
        return values.variables;
    }

    /** The most task, context and criteria that the agent reads whole, in UTF-8 bytes. */
    public int maxRequestBytes() {
        return values.maxRequestBytes;
    }

    /** Whether its launch passes a {@link RunContext#effort()} on, or warns that it cannot. Otherwise the bridge warns. */
    public boolean setsEffort() {
        return values.setsEffort;
    }

    /**
     * Whether its commands run in a POSIX shell on Windows too. Rules read commands as sh does, so on Windows no {@code command} allow
     * matches unless this is true.
     */
    public boolean hasPosixShell() {
        return values.hasPosixShell;
    }

    /** Collects a descriptor. Not thread-safe. Each method sets the property of the same name. */
    public static final class Builder {
        private final String type;
        private @Nullable String executable;
        private String installHint = "install it";
        private List<Setting> settings = List.of();
        private List<String> grantKinds = List.of();
        private List<String> variables = List.of();
        private int maxRequestBytes = Integer.MAX_VALUE;
        private boolean setsEffort;
        private boolean hasPosixShell;

        private Builder(String type) {
            this.type = requireNonNull(type);
            this.executable = type;
        }

        /** Sets the default program; null when every profile has to name one. */
        public Builder executable(@Nullable String executable) {
            this.executable = executable;
            return this;
        }

        /** Sets what to do when the program is missing, starting in lower case. */
        public Builder installHint(String installHint) {
            this.installHint = requireNonNull(installHint);
            return this;
        }

        /** Sets the profile keys of the adapter's own. */
        public Builder settings(List<Setting> settings) {
            this.settings = List.copyOf(settings);
            return this;
        }

        /** Sets the kinds of grant, narrowest first. */
        public Builder grantKinds(List<String> grantKinds) {
            this.grantKinds = List.copyOf(grantKinds);
            return this;
        }

        /** Sets the vendor's environment variables. */
        public Builder variables(List<String> variables) {
            this.variables = List.copyOf(variables);
            return this;
        }

        /** Sets the largest request. */
        public Builder maxRequestBytes(int maxRequestBytes) {
            this.maxRequestBytes = maxRequestBytes;
            return this;
        }

        /** Sets whether the adapter deals with a reasoning effort; false by default. */
        public Builder setsEffort(boolean setsEffort) {
            this.setsEffort = setsEffort;
            return this;
        }

        /** Sets whether its commands run in a POSIX shell on every system; false by default. */
        public Builder hasPosixShell(boolean hasPosixShell) {
            this.hasPosixShell = hasPosixShell;
            return this;
        }

        /** The descriptor. */
        public AgentDescriptor build() {
            return new AgentDescriptor(new Builder(type)
                    .executable(executable)
                    .installHint(installHint)
                    .settings(settings)
                    .grantKinds(grantKinds)
                    .variables(variables)
                    .maxRequestBytes(maxRequestBytes)
                    .setsEffort(setsEffort)
                    .hasPosixShell(hasPosixShell));
        }
    }
}
