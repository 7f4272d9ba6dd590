package dev.agentbridge.agents.acp;

import dev.agentbridge.agents.internal.AcpDialect;
import dev.agentbridge.agents.internal.AcpDialogue;
import dev.agentbridge.agents.internal.AcpSessionSettings;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.HonouredRules;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.Setting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Runs any Agent Client Protocol agent, given a profile's {@code executable} and {@code args}. Stateless and thread-safe.
 *
 * <p>The only grant is {@code once}, while the agent waits, since what a request's fields mean differs from agent to agent.
 * The protocol has no way to keep an agent from loading a repository's settings: use the agent's own arguments for that.
 */
public final class AcpAdapter implements AgentAdapter {
    private static final List<String> INSTRUCTIONS = List.of("AGENTS.md", "CLAUDE.md", "GEMINI.md");
    private static final String SETTINGS = "sandbox_settings";
    private static final String SESSIONS = "sandbox_sessions";
    private static final String ENDPOINTS = "sandbox_endpoints";
    private static final int MOST_FILES_CHECKED = 20_000;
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
        String prompt = RepositoryFiles.promptWithInstructions(
                run, folder -> INSTRUCTIONS.stream().map(folder::resolve).toList());
        // The mode is used only if the profile also named it when the task was submitted. Modes cannot be ranked, so a
        // different one might allow more.
        Optional<String> mode = run.profile()
                .text("mode")
                .filter(now -> run.submittedProfile().text("mode").equals(Optional.of(now)));
        AcpSessionSettings sessionSettings = AcpSessionSettings.of(run).withMode(mode);
        return Launch.dialogue(
                run.profile().list("args"),
                channel -> AcpDialogue.start(
                        channel, run, prompt, run.conversationId().orElse(null), AcpDialect.PLAIN, sessionSettings));
    }

    /** A mode of the owner's choosing may never ask. */
    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        return run.profile().text("mode").isPresent() ? run.rules() : HonouredRules.ACP.missedIn(run);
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
                .flatMap(path -> Trees.files(Platform.real(path), any -> true, MOST_FILES_CHECKED).stream())
                .filter(AcpAdapter::holdsRefreshToken)
                .findFirst()
                .ifPresent(login -> {
                    throw AgentNeeds.cannotRun(login
                            + " holds a refresh token, and spending a copy of it could sign you out; use an API key and leave that file out of "
                            + SETTINGS);
                });
        return AgentNeeds.of(run)
                .settings(settings)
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

    private static List<Path> paths(RunContext run, String key) {
        return run.profile().list(key).stream()
                .map(path -> run.home().resolve(Platform.expand(path, run.environment())))
                .toList();
    }

    private static boolean holdsRefreshToken(Path file) {
        return AgentNeeds.looksLikeLogin(String.valueOf(file.getFileName()))
                && Files.isRegularFile(file)
                && Disk.read(file)
                        .filter(Pattern.compile("(?i)\"refresh(_?token)?\"\\s*:")
                                .asPredicate())
                        .isPresent();
    }
}
