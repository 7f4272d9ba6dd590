package dev.agentbridge.spi;

import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What an agent needs inside the bridge's sandbox, where the owner's home does not exist. Paths are absolute, and the same inside as outside. Immutable. */
public final class SandboxNeeds {
    /** No settings, no sign-in, no session and no host. */
    public static final SandboxNeeds NONE = builder().build();

    private final List<Path> folders;
    private final List<Path> settings;
    private final List<Path> caches;
    private final List<Path> programs;
    private final List<Path> sessions;
    private final List<Login> logins;
    private final List<URI> endpoints;
    private final List<String> telemetry;
    private final Map<String, String> variables;

    private SandboxNeeds(Builder values) {
        this.folders = List.copyOf(values.folders);
        this.settings = List.copyOf(values.settings);
        this.caches = List.copyOf(values.caches);
        this.programs = List.copyOf(values.programs);
        this.sessions = List.copyOf(values.sessions);
        this.logins = List.copyOf(values.logins);
        this.endpoints = List.copyOf(values.endpoints);
        this.telemetry = List.copyOf(values.telemetry);
        this.variables = Map.copyOf(values.variables);
    }

    /** Starts with no needs. */
    public static Builder builder() {
        return new Builder();
    }

    /** The agent's own folders. Each is private and writable inside, and starts empty. */
    public List<Path> folders() {
        return folders;
    }

    /** The files and folders that are copied in, with their links followed, if they exist. Each lies in the home or in one of the {@link #folders()}. */
    public List<Path> settings() {
        return settings;
    }

    /** Large folders, such as those of plugins, that can be read inside and whose changes are dropped. */
    public List<Path> caches() {
        return caches;
    }

    /** The programs and scripts, besides the executable, that the agent starts. Each can be read, with what is installed beside it. */
    public List<Path> programs() {
        return programs;
    }

    /** The folders that hold conversations. They start empty, outlast the run, and are handed to a re-run that resumes it. */
    public List<Path> sessions() {
        return sessions;
    }

    /** The sign-ins to lend. */
    public List<Login> logins() {
        return logins;
    }

    /** The addresses of the agent's model and sign-in, which it may reach without asking. Only the host and the port count. */
    public List<URI> endpoints() {
        return endpoints;
    }

    /** The hosts, as names or as {@code *.example.org}, that are refused to the agent without a question. */
    public List<String> telemetry() {
        return telemetry;
    }

    /** The variables that are set on top of all others, for the agent and its queries. */
    public Map<String, String> variables() {
        return variables;
    }

    /** Collects the needs. Not thread-safe. */
    public static final class Builder {
        private final Set<Path> folders = new LinkedHashSet<>();
        private final Set<Path> settings = new LinkedHashSet<>();
        private final Set<Path> caches = new LinkedHashSet<>();
        private final Set<Path> programs = new LinkedHashSet<>();
        private final Set<Path> sessions = new LinkedHashSet<>();
        private final Set<Login> logins = new LinkedHashSet<>();
        private final Set<URI> endpoints = new LinkedHashSet<>();
        private final Set<String> telemetry = new LinkedHashSet<>();
        private final Map<String, String> variables = new HashMap<>();

        private Builder() {}

        /** Adds folders of the agent's own. */
        public Builder folders(List<Path> more) {
            folders.addAll(more);
            return this;
        }

        /** Adds files and folders to copy in. */
        public Builder settings(List<Path> more) {
            settings.addAll(more);
            return this;
        }

        /** Adds large folders. */
        public Builder caches(List<Path> more) {
            caches.addAll(more);
            return this;
        }

        /** Adds programs. */
        public Builder programs(List<Path> more) {
            programs.addAll(more);
            return this;
        }

        /** Adds folders that hold conversations. */
        public Builder sessions(List<Path> more) {
            sessions.addAll(more);
            return this;
        }

        /** Adds sign-ins. */
        public Builder logins(List<Login> more) {
            logins.addAll(more);
            return this;
        }

        /** Adds addresses of the model. */
        public Builder endpoints(List<URI> more) {
            endpoints.addAll(more);
            return this;
        }

        /** Adds hosts to refuse without a question. */
        public Builder telemetry(List<String> more) {
            telemetry.addAll(more);
            return this;
        }

        /** Adds variables. */
        public Builder variables(Map<String, String> more) {
            variables.putAll(more);
            return this;
        }

        /** The needs so far. */
        public SandboxNeeds build() {
            return new SandboxNeeds(this);
        }
    }
}
