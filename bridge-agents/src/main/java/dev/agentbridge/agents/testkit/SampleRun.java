package dev.agentbridge.agents.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.ProgramQuery;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A {@link RunContext} with no bridge behind it, for calling an adapter directly. It has no sandbox and no rules, and a timeout of one minute. Thread-safe.
 *
 * <pre>{@code
 * SampleRun run = SampleRun.builder(adapter, temp).grants(List.of(Grant.command("make"))).offline().build();
 * Launch launch = adapter.launch(run);
 * }</pre>
 */
public final class SampleRun implements RunContext {
    private final Builder values;
    private final List<String> warnings = new CopyOnWriteArrayList<>();
    private @Nullable Installation installation;

    private SampleRun(Builder values) {
        this.values = values;
        this.installation = values.installation;
    }

    /**
     * Starts a run of this adapter's agent.
     *
     * @param scratch where the default home and working directory are, as {@code home} and {@code project}. Building
     *     creates neither; a query that runs the program creates the working directory.
     */
    public static Builder builder(AgentAdapter adapter, Path scratch) {
        return new Builder(adapter, scratch.toAbsolutePath());
    }

    /** A builder with this run's values. The submitted profile stays, so a new profile is an edit made after submission. */
    public Builder toBuilder() {
        return values.copy().submittedProfile(submittedProfile());
    }

    /** What the adapter has passed to {@link #warn} so far, in order. */
    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    @Override
    public void warn(String message) {
        warnings.add(message);
    }

    @Override
    public synchronized Installation installation() {
        if (installation == null) {
            installation = values.adapter.probe(this);
        }
        return installation;
    }

    @Override
    public Reply query(List<String> arguments, Map<String, String> variables) {
        if (values.queries != null) {
            return values.queries.apply(arguments, variables);
        }
        Map<String, String> all = new HashMap<>(environment());
        all.putAll(variables);
        String program = profile()
                .text("executable")
                .or(values.adapter.describe()::executable)
                .orElse(profile().type());
        return ProgramQuery.ask(program, arguments, all, directory());
    }

    @Override
    public Map<String, String> environment() {
        return values.environment != null
                ? values.environment
                : Map.of(
                        OfflineHome.HOME_VARIABLE,
                        home().toString(),
                        "PATH",
                        requireNonNullElse(System.getenv("PATH"), ""));
    }

    @Override
    public Optional<String> model() {
        return Optional.ofNullable(values.model).or(() -> profile().text("model"));
    }

    @Override
    public Optional<String> schema() {
        return Optional.ofNullable(values.schema);
    }

    @Override
    public Optional<String> effort() {
        return Optional.ofNullable(values.effort);
    }

    @Override
    public Optional<String> conversationId() {
        return Optional.ofNullable(values.conversationId);
    }

    @Override
    public Profile submittedProfile() {
        return requireNonNullElse(values.submittedProfile, profile());
    }

    @Override
    public String prompt() {
        return values.prompt;
    }

    @Override
    public Profile profile() {
        return values.profile;
    }

    @Override
    public Path home() {
        return values.home;
    }

    @Override
    public Path directory() {
        return values.directory;
    }

    @Override
    public Isolation isolation() {
        return values.isolation;
    }

    @Override
    public Duration timeout() {
        return Duration.ofMinutes(1);
    }

    @Override
    public List<Grant> grants() {
        return values.grants;
    }

    @Override
    public Usage earlierUsage() {
        return values.earlierUsage;
    }

    @Override
    public boolean holdsRequests() {
        return values.holdsRequests;
    }

    @Override
    public boolean mustAsk() {
        return values.mustAsk;
    }

    @Override
    public boolean isImported() {
        return values.imported;
    }

    @Override
    public Instant startedAt() {
        return values.startedAt;
    }

    @Override
    public boolean isSandboxed() {
        return false;
    }

    @Override
    public List<Rule> rules() {
        return List.of();
    }

    @Override
    public boolean mayBeDenied(Refusal call, List<Grant> needs) {
        return false;
    }

    @Override
    public Path sessionFolder(Path folder) {
        return folder;
    }

    /** Collects the values of a run. Not thread-safe; a run that is built does not see later changes. */
    public static final class Builder implements Cloneable {
        private final AgentAdapter adapter;
        private String prompt = "Say that you are done.\n";
        private Profile profile;
        private Path home;
        private Path directory;
        private Isolation isolation = Isolation.NONE;
        private List<Grant> grants = List.of();
        private Usage earlierUsage = Usage.NONE;
        private boolean holdsRequests;
        private boolean mustAsk;
        private boolean imported;
        private Instant startedAt = Instant.now();
        private @Nullable String model;
        private @Nullable String schema;
        private @Nullable String effort;
        private @Nullable String conversationId;
        private @Nullable Profile submittedProfile;
        private @Nullable Map<String, String> environment;
        private @Nullable Installation installation;
        private @Nullable BiFunction<List<String>, Map<String, String>, Reply> queries;

        private Builder(AgentAdapter adapter, Path scratch) {
            this.adapter = adapter;
            String type = adapter.describe().type();
            profile = Profile.of(type, type);
            home = scratch.resolve("home");
            directory = scratch.resolve("project");
        }

        /** Every field is immutable or the caller's own, so a shallow copy is enough. */
        private Builder copy() {
            try {
                return (Builder) super.clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }

        /** The whole prompt. The default is one short sentence. */
        public Builder prompt(String prompt) {
            this.prompt = requireNonNull(prompt);
            return this;
        }

        /** The profile. The default is named after the adapter's type and has no settings. */
        public Builder profile(Profile profile) {
            this.profile = requireNonNull(profile);
            return this;
        }

        /** The agent's home directory. */
        public Builder home(Path home) {
            this.home = requireNonNull(home);
            return this;
        }

        /** The directory that the agent runs in. */
        public Builder directory(Path directory) {
            this.directory = requireNonNull(directory);
            return this;
        }

        /** Whether the directory is in a worktree. The default is {@link Isolation#NONE}. */
        public Builder isolation(Isolation isolation) {
            this.isolation = requireNonNull(isolation);
            return this;
        }

        /** What the owner opened for the run. The default is nothing. */
        public Builder grants(List<Grant> grants) {
            this.grants = List.copyOf(grants);
            return this;
        }

        /** What the resumed conversation has consumed before. The default is nothing. */
        public Builder earlierUsage(Usage earlierUsage) {
            this.earlierUsage = requireNonNull(earlierUsage);
            return this;
        }

        /** Whether the owner answers requests while the agent waits. The default is false. */
        public Builder holdsRequests(boolean holdsRequests) {
            this.holdsRequests = holdsRequests;
            return this;
        }

        /** Whether the task was meant for the sandbox, but the agent runs outside it. The default is false. */
        public Builder mustAsk(boolean mustAsk) {
            this.mustAsk = mustAsk;
            return this;
        }

        /** Whether the refusals came from another machine. The default is false. */
        public Builder imported(boolean imported) {
            this.imported = imported;
            return this;
        }

        /** When the run began. The default is when the builder was made. */
        public Builder startedAt(Instant startedAt) {
            this.startedAt = requireNonNull(startedAt);
            return this;
        }

        /** The request's model. The default, null, means the profile's. */
        public Builder model(@Nullable String model) {
            this.model = model;
            return this;
        }

        /** The JSON Schema of the answer. The default, null, asks for none. */
        public Builder schema(@Nullable String schema) {
            this.schema = schema;
            return this;
        }

        /** The reasoning effort. The default, null, leaves it to the agent. */
        public Builder effort(@Nullable String effort) {
            this.effort = effort;
            return this;
        }

        /** The conversation to resume. The default, null, starts a new one. */
        public Builder conversationId(@Nullable String conversationId) {
            this.conversationId = conversationId;
            return this;
        }

        /** The profile when the task was submitted. The default, null, means the same as now. */
        public Builder submittedProfile(@Nullable Profile submittedProfile) {
            this.submittedProfile = submittedProfile;
            return this;
        }

        /** The agent's whole environment. The default, null, means this process's PATH, and the run's home as HOME. */
        public Builder environment(@Nullable Map<String, String> environment) {
            this.environment = environment == null ? null : Map.copyOf(environment);
            return this;
        }

        /** What the probe found. The default, null, has the adapter probe the program at first use. */
        public Builder installation(@Nullable Installation installation) {
            this.installation = installation;
            return this;
        }

        /** Answers queries, given their arguments and variables. The default, null, runs the profile's program. */
        public Builder queries(@Nullable BiFunction<List<String>, Map<String, String>, Reply> queries) {
            this.queries = queries;
            return this;
        }

        /** Never starts the program: the installation has no version or features, and every query exits with 1 in silence. */
        public Builder offline() {
            return installation(Installation.of("", Set.of())).queries((arguments, variables) -> new Reply(1, "", ""));
        }

        /** Makes the run. */
        public SampleRun build() {
            return new SampleRun(copy());
        }
    }
}
