package dev.agentbridge.spi;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** What an agent needs inside the bridge's sandbox, where the owner's home does not exist. Paths are absolute, and the same inside as outside. Immutable. */
public final class SandboxNeeds {
    /** No settings, no sign-in, no session and no host. */
    public static final SandboxNeeds NONE = builder().build();

    /** A shorter key may be an ordinary word, such as the name of a local model's server. */
    private static final int SHORTEST_UNMISTAKABLE_KEY = 12;

    private final List<Path> folders;
    private final List<Path> settings;
    private final List<Path> caches;
    private final List<Path> programs;
    private final List<Path> sessions;
    private final List<Login> logins;
    private final List<URI> endpoints;
    private final List<String> telemetry;
    private final Map<String, String> variables;
    private final Map<Path, String> files;
    private final List<Path> references;
    private final List<KeyRelay> relays;
    private final List<String> withheld;
    private final boolean hasKeyInside;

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
        this.files = Map.copyOf(values.files);
        this.references = List.copyOf(values.references);
        this.relays = List.copyOf(values.relays);
        this.hasKeyInside = values.hasKeyInside;
        // One key may be a part of another.
        this.withheld = values.withheld.stream()
                .sorted(Comparator.comparing(String::length).reversed())
                .toList();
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

    /** The variables that are set on top of the agent's environment, before a launch or a query adds its own. */
    public Map<String, String> variables() {
        return variables;
    }

    /** The files that have this text inside, whatever the owner's have. */
    public Map<Path, String> files() {
        return files;
    }

    /** The files that the settings name. Scripts and instructions can be read inside. Any other may be a secret, so a warning names it. */
    public List<Path> references() {
        return references;
    }

    /** The relays that add the model's keys outside. */
    public List<KeyRelay> relays() {
        return relays;
    }

    /** A text with {@link KeyRelay#PLACEHOLDER} for each withheld key. Every variable, argument and copied setting goes through this. */
    public String withoutKeys(String text) {
        String rest = text;
        for (String key : withheld) {
            if (rest.contains(key)) {
                rest = key.length() >= SHORTEST_UNMISTAKABLE_KEY
                        ? rest.replace(key, KeyRelay.PLACEHOLDER)
                        : rest.replaceAll(
                                "((?i:key|token)[\"']?\\h*[:=]\\h*[\"']?)" + Pattern.quote(key) + "(?![^\"'\\s,}])",
                                "$1" + KeyRelay.PLACEHOLDER);
            }
        }
        return rest;
    }

    /** Whether a key that the run uses is in the sandbox, whatever else is relayed or lent. */
    public boolean hasKeyInside() {
        return hasKeyInside;
    }

    /** Whether any key is withheld. */
    public boolean withholdsKeys() {
        return !withheld.isEmpty();
    }

    /** The needs of the sandbox in which a login is refreshed: these settings, but no conversation and no way to the model. */
    public SandboxNeeds toRefresh(Login login) {
        return builder()
                .folders(folders)
                .folders(sessions)
                .settings(settings)
                .caches(caches)
                .programs(programs)
                .files(files)
                .references(references)
                .withheld(withheld)
                .variables(variables)
                .endpoints(login.refresh().endpoints())
                .build();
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
        private final Map<Path, String> files = new HashMap<>();
        private final Set<Path> references = new LinkedHashSet<>();
        private final List<KeyRelay> relays = new ArrayList<>();
        private final Set<String> withheld = new LinkedHashSet<>();

        private boolean hasKeyInside;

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

        /** Adds files that have another text inside. */
        public Builder files(Map<Path, String> more) {
            files.putAll(more);
            return this;
        }

        /** Adds files that the settings name. */
        public Builder references(List<Path> more) {
            references.addAll(more);
            return this;
        }

        /** Adds relays, and their upstreams as addresses of the model. */
        public Builder relays(List<KeyRelay> more) {
            relays.addAll(more);
            return endpoints(more.stream().map(KeyRelay::upstream).toList());
        }

        /** Adds keys that the sandbox must not hold. Blank ones are ignored. */
        public Builder withheld(List<String> keys) {
            keys.stream().map(String::strip).filter(key -> !key.isEmpty()).forEach(withheld::add);
            return this;
        }

        /** Says that a key which the run uses cannot be kept outside. */
        public Builder keyInside() {
            hasKeyInside = true;
            return this;
        }

        /** The needs so far. */
        public SandboxNeeds build() {
            return new SandboxNeeds(this);
        }
    }
}
