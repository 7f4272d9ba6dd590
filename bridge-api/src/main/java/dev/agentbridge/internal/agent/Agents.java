package dev.agentbridge.internal.agent;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.config.WorkspaceSettings;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.AgentStatus;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.KeyPlace;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentAdapter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** The adapters of one bridge, and what is known about the programs behind its profiles. Thread-safe. */
public final class Agents {
    private static final Duration DEFAULT_COOLDOWN = Duration.ofMinutes(15);
    private static final Duration LONGEST_COOLDOWN = Duration.ofDays(8);

    private record Status(
            String name,
            String type,
            Optional<Path> executable,
            Optional<String> version,
            Optional<String> problem,
            List<String> warnings,
            Optional<Instant> coolingUntil,
            Optional<String> whyUnboxed,
            KeyPlace keyPlace)
            implements AgentStatus {}

    /** What a task would do with an agent. The parts are those of {@link AgentStatus}. */
    public record Boxing(Optional<String> whyUnboxed, KeyPlace keyPlace) {
        public static Boxing none(String why) {
            return new Boxing(Optional.of(why), KeyPlace.AGENT);
        }
    }

    private final Map<String, AgentAdapter> adapters;
    private final StateDirectory state;
    private final Map<String, String> environment;
    private final ConfigSource config;
    private final ProcessLauncher launcher;
    private final Clock clock;
    private final Probes probes;

    public Agents(
            Map<String, AgentAdapter> adapters,
            StateDirectory state,
            Map<String, String> environment,
            ConfigSource config,
            ProcessLauncher launcher,
            Clock clock) {
        this.adapters = adapters;
        this.state = state;
        this.environment = environment;
        this.config = config;
        this.launcher = launcher;
        this.clock = clock;
        this.probes = new Probes(state.probes());
    }

    public Agent of(Profile profile) {
        AgentAdapter adapter = adapters.get(profile.type());
        if (adapter == null) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE,
                    "there is no adapter for agents of type " + profile.type() + "; put one on the class path");
        }
        Agent basic = inheriting(adapter.describe().variables(), adapter, profile);
        return inheriting(adapter.variables(basic), adapter, profile);
    }

    private Agent inheriting(List<String> variables, AgentAdapter adapter, Profile profile) {
        return new Agent(
                adapter,
                profile,
                Environments.forAgent(
                        environment, state.root(), config.latestValid().passEnv(), variables, profile),
                state.root(),
                launcher,
                probes,
                () -> false);
    }

    /** The profile or pool that a request with no agent gets: the configured one, or else the first that is installed. */
    public String defaultName(Config config, WorkspaceSettings settings) {
        return settings.defaultAgent()
                .or(() -> config.profiles().values().stream()
                        .filter(profile -> of(profile).executable().isPresent())
                        .map(Profile::name)
                        .findFirst())
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.AGENT_UNAVAILABLE,
                        "no agent was found on PATH (looked for "
                                + String.join(", ", config.profiles().keySet())
                                + "); install one, or set a profile's \"executable\""));
    }

    /** The status of every profile. Their programs are probed side by side. */
    public List<AgentStatus> statuses(Executor executor, BooleanSupplier canceled, Function<Agent, Boxing> boxing) {
        Config now = config.current();
        List<CompletableFuture<AgentStatus>> statuses = now.profiles().values().stream()
                .map(profile ->
                        CompletableFuture.supplyAsync(() -> status(profile, now.masker(), canceled, boxing), executor))
                .toList();
        return statuses.stream().map(CompletableFuture::join).toList();
    }

    private AgentStatus status(
            Profile profile, Masker masker, BooleanSupplier canceled, Function<Agent, Boxing> boxing) {
        Agent agent = of(profile).givingUpWhen(canceled);
        try {
            Optional<String> version =
                    Optional.of(agent.installation().version()).filter(text -> !text.isEmpty());
            Boxing box = boxing.apply(agent);
            return new Status(
                    profile.name(),
                    profile.type(),
                    agent.executable(),
                    version,
                    Optional.empty(),
                    agent.adapter().audit(agent).stream().map(masker::mask).toList(),
                    coolingUntil(profile.name()),
                    box.whyUnboxed().map(masker::mask),
                    box.keyPlace());
        } catch (BridgeException e) {
            return new Status(
                    profile.name(),
                    profile.type(),
                    agent.executable(),
                    Optional.empty(),
                    Optional.of(masker.mask(e.getMessage())),
                    List.of(),
                    Optional.empty(),
                    Optional.of("it is unavailable"),
                    KeyPlace.AGENT);
        }
    }

    public Optional<Instant> coolingUntil(String profile) {
        return Disk.read(state.cooldown(profile))
                .map(Json::read)
                .map(json -> Instant.ofEpochMilli(json.path("until").asLong()))
                .filter(clock.instant()::isBefore);
    }

    /** Makes pools skip a profile whose quota is spent, until the reset that its provider stated or else for a quarter of an hour. */
    public void coolDown(String profile, Optional<Duration> stated) {
        Duration time = stated.filter(wait -> !wait.isNegative() && wait.compareTo(LONGEST_COOLDOWN) <= 0)
                .orElse(DEFAULT_COOLDOWN);
        try {
            Disk.replace(
                    state.cooldown(profile),
                    Json.write(Json.object()
                            .put("until", clock.instant().plus(time).toEpochMilli())));
        } catch (IOException e) {
            throw Disk.failure("write", state.cooldown(profile), e);
        }
    }
}
