package dev.agentbridge.internal.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.config.ProfileJson;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.process.ProcessSpec;
import dev.agentbridge.internal.process.ProcessStarter;
import dev.agentbridge.internal.process.SupervisedProcess;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.Setting;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A profile with its adapter and its program. Outside a run it works in the state directory, away from any repository. */
public final class Agent implements AgentContext {
    private static final Duration QUERY_TIMEOUT = Duration.ofMinutes(1);
    private static final int LONGEST_REPLY = 2 << 20;

    private final AgentAdapter adapter;
    private final Profile profile;
    private final Map<String, String> environment;
    private final Path neutralDirectory;
    private final ProcessStarter launcher;
    private final Probes probes;
    private final BooleanSupplier canceled;

    Agent(
            AgentAdapter adapter,
            Profile profile,
            Map<String, String> environment,
            Path neutralDirectory,
            ProcessStarter launcher,
            Probes probes,
            BooleanSupplier canceled) {
        this.adapter = adapter;
        this.profile = profile;
        this.environment = environment;
        this.neutralDirectory = neutralDirectory;
        this.launcher = launcher;
        this.probes = probes;
        this.canceled = canceled;
    }

    /** The same agent, whose probe and queries are stopped when the condition becomes true. */
    public Agent givingUpWhen(BooleanSupplier canceled) {
        return new Agent(adapter, profile, environment, neutralDirectory, launcher, probes, canceled);
    }

    /** The same agent, whose queries this starts. Do not probe it, since what a probe finds is shared with other tasks. */
    public Agent queriedThrough(ProcessStarter starter) {
        return new Agent(adapter, profile, environment, neutralDirectory, starter, probes, canceled);
    }

    /** The same agent, with these variables on top of its environment. */
    public Agent withVariables(Map<String, String> variables) {
        return new Agent(
                adapter, profile, Map.copyOf(environmentWith(variables)), neutralDirectory, launcher, probes, canceled);
    }

    public AgentAdapter adapter() {
        return adapter;
    }

    public Optional<Path> executable() {
        return Platform.OS.findProgram(programName(), environment);
    }

    public Path requireExecutable() {
        return executable()
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.AGENT_UNAVAILABLE,
                        programName() + " was not found; " + adapter.describe().installHint() + ", or set agents."
                                + profile.name() + ".executable"));
    }

    /** The whole command that starts the program with these arguments. */
    public List<String> command(List<String> arguments) {
        return Stream.concat(Platform.OS.commandFor(requireExecutable(), environment).stream(), arguments.stream())
                .toList();
    }

    public Map<String, String> environmentWith(Map<String, String> variables) {
        Map<String, String> all = new HashMap<>(environment);
        all.putAll(variables);
        return all;
    }

    /** The profile with only its adapter's own settings, which hold no secret and can be stored. */
    public Profile storableProfile() {
        ObjectNode json = ProfileJson.write(profile);
        json.retain(Stream.concat(
                        Stream.of("type"),
                        adapter.describe().settings().stream().map(Setting::key))
                .toList());
        return ProfileJson.read(profile.name(), json);
    }

    @Override
    public Profile profile() {
        return profile;
    }

    @Override
    public Map<String, String> environment() {
        return environment;
    }

    @Override
    public Path home() {
        return Platform.home(environment);
    }

    @Override
    public Path directory() {
        return neutralDirectory;
    }

    @Override
    public Installation installation() {
        return probes.of(profile.type(), requireExecutable(), () -> adapter.probe(this), this::requireWanted);
    }

    @Override
    public Reply query(List<String> arguments, Map<String, String> variables) {
        return query(arguments, variables, neutralDirectory);
    }

    public Reply query(List<String> arguments, Map<String, String> variables, Path directory) {
        ByteArrayOutputStream stdout = new ByteArrayOutputStream();
        ByteArrayOutputStream stderr = new ByteArrayOutputStream();
        String call = programName() + " " + String.join(" ", arguments);
        try {
            SupervisedProcess child = launcher.start(
                    new ProcessSpec(
                            ProcessSpec.Purpose.QUERY, "", command(arguments), environmentWith(variables), directory),
                    bounded(stdout),
                    bounded(stderr));
            try {
                child.closeInput();
                awaitAnswer(child, call);
            } finally {
                child.stop();
            }
            return new Reply(child.exitCode().orElse(-1), stdout.toString(UTF_8), stderr.toString(UTF_8));
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE,
                    "cannot run \"" + call + "\": " + e.getMessage() + "; check the installation",
                    e);
        }
    }

    private void awaitAnswer(SupervisedProcess child, String call) {
        switch (child.awaitExit(QUERY_TIMEOUT, canceled)) {
            case EXITED -> {}
            case CANCELED -> throw stopped();
            case TIMED_OUT ->
                throw new BridgeException(
                        BridgeException.Code.AGENT_UNAVAILABLE,
                        "\"" + call + "\" did not answer within a minute; run it yourself to see why");
        }
    }

    private void requireWanted() {
        if (canceled.getAsBoolean()) {
            throw stopped();
        }
    }

    private BridgeException stopped() {
        return new BridgeException(
                BridgeException.Code.AGENT_UNAVAILABLE, "stopped before " + programName() + " had answered");
    }

    private String programName() {
        return profile.text("executable").or(adapter.describe()::executable).orElse(profile.type());
    }

    private static SupervisedProcess.Sink bounded(ByteArrayOutputStream kept) {
        return (bytes, length) -> kept.write(bytes, 0, Math.min(length, LONGEST_REPLY - kept.size()));
    }

    /** Whether its commands run in a shell whose syntax rules can read. */
    public boolean hasPosixShell() {
        return Platform.OS.isPosix() || adapter().describe().hasPosixShell();
    }
}
