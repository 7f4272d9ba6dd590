package dev.agentbridge.agents.acp;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.EnvFile;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.Setting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs any Agent Client Protocol agent, given a profile's {@code executable} and {@code args}. Stateless and thread-safe.
 *
 * <p>The only grant is {@code once}, while the agent waits, since what a request's fields mean differs from agent to agent.
 * The protocol has no way to keep an agent from loading a repository's settings: use the agent's own arguments for that.
 */
public final class AcpAdapter implements AgentAdapter {
    private static final String SETTINGS = "sandbox_settings";
    private static final String SESSIONS = "sandbox_sessions";
    private static final String ENDPOINTS = "sandbox_endpoints";
    private static final int MOST_FILES_CHECKED = 20_000;
    private static final int DEEPEST_FOLDER = 40;
    private static final Pattern REFRESH_TOKEN = Pattern.compile("(?i)\"refresh(_?token)?\"\\s*:");
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("acp")
            .executable(null)
            .installHint("install the agent")
            .settings(List.of(
                    Setting.text("mode"), Setting.list(SETTINGS), Setting.list(SESSIONS), Setting.list(ENDPOINTS)))
            .setsEffort(true)
            .build();

    /** Makes the adapter. */
    public AcpAdapter() {}

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Launch launch(RunContext run) {
        String prompt = RepositoryFiles.promptWithInstructions(run, "CLAUDE.md", "GEMINI.md");
        // The mode is used only if the profile also named it when the task was submitted. Modes cannot be ranked, so a
        // different one might allow more.
        Optional<String> mode = run.profile()
                .text("mode")
                .filter(now -> run.submittedProfile().text("mode").equals(Optional.of(now)));
        return Launch.dialogue(
                run.profile().list("args"), new SessionSetup(run, AcpDialect.PLAIN, prompt).inMode(mode)::open);
    }

    /** A mode of the owner's choosing may never ask. */
    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        return run.profile().text("mode").isPresent() ? run.rules() : AcpClient.HONOURED.missedIn(run);
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        List<Path> settings = paths(run, SETTINGS);
        if (settings.isEmpty()) {
            throw AgentNeeds.cannotRun(
                    "in the sandbox this agent would lose its settings, and your denies with them; name its settings files in the profile's "
                            + SETTINGS);
        }
        settings.stream()
                .flatMap(path -> filesIn(path, 0).limit(MOST_FILES_CHECKED))
                .filter(AcpAdapter::holdsRefreshToken)
                .findFirst()
                .ifPresent(login -> {
                    throw AgentNeeds.cannotRun(login
                            + " holds a refresh token, and spending a copy of it could sign you out; use an API key and leave that file out of "
                            + SETTINGS);
                });
        SandboxNeeds.Builder needs = AgentNeeds.of(run);
        relayKeys(run, settings, needs);
        return needs.settings(settings)
                .sessions(paths(run, SESSIONS))
                .endpoints(AgentNeeds.addresses(run.profile().list(ENDPOINTS).stream()))
                .endpoints(AgentNeeds.addressesIn(run.environment(), "\\w+_BASE_URL"))
                .build();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        run.warn(
                "an ACP agent can be allowed a call only while it waits; delegate the task again and wait for approval");
        return List.of();
    }

    /** An agent that has been given {@code X_BASE_URL} evidently follows it, so the key in {@code X_API_KEY} can be relayed. */
    private static void relayKeys(RunContext run, List<Path> settings, SandboxNeeds.Builder needs) {
        Map<String, String> variables = new TreeMap<>(
                EnvFile.read(settings.stream().map(path -> path.endsWith(".env") ? path : path.resolve(".env"))));
        variables.putAll(run.environment());
        ModelKeys keys = new ModelKeys(needs);
        variables.forEach((name, address) -> {
            if (name.endsWith("_BASE_URL")) {
                keys.relay(address, variables.getOrDefault(name.replaceFirst("BASE_URL$", "API_KEY"), ""))
                        .ifPresent(inside -> needs.variables(Map.of(name, inside)));
            }
        });
    }

    private static List<Path> paths(RunContext run, String key) {
        try {
            return run.profile().list(key).stream()
                    .map(path -> path.matches("~([/\\\\].*)?")
                            ? run.home().resolve("." + path.substring(1)).normalize()
                            : run.home().resolve(path))
                    .toList();
        } catch (InvalidPathException e) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    key + " names a path that this JVM cannot use (" + e.getMessage()
                            + "); if it is not ASCII, start the JVM with LC_ALL=C.UTF-8");
        }
    }

    /** The files of a tree, of which only the top may be a link. What is missing or cannot be listed is left out. */
    private static Stream<Path> filesIn(Path tree, int depth) {
        try {
            Path real = depth == 0 ? tree.toRealPath() : tree;
            if (depth == DEEPEST_FOLDER || !Files.isDirectory(real, LinkOption.NOFOLLOW_LINKS)) {
                return Stream.of(real);
            }
            try (Stream<Path> entries = Files.list(real)) {
                return entries.toList().stream().flatMap(entry -> filesIn(entry, depth + 1));
            }
        } catch (IOException | UncheckedIOException unreadable) {
            return Stream.empty();
        }
    }

    private static boolean holdsRefreshToken(Path file) {
        return AgentNeeds.looksLikeLogin(String.valueOf(file.getFileName()))
                && Files.isRegularFile(file)
                && REFRESH_TOKEN.matcher(AgentFiles.read(file)).find();
    }
}
