package dev.agentbridge.agents.copilot;

import dev.agentbridge.agents.internal.AcpDialogue;
import dev.agentbridge.agents.internal.AcpGrants;
import dev.agentbridge.agents.internal.AcpSessionSettings;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.HonouredRules;
import dev.agentbridge.agents.internal.InstallationProbe;
import dev.agentbridge.agents.internal.KnownAcpDialect;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Runs {@code copilot --acp}. Its grants are {@code command}, {@code edit} and {@code level:accept-edits}. Stateless and
 * thread-safe.
 */
public final class CopilotAdapter implements AgentAdapter {
    private static final List<String> NEVER_ASKING = List.of("--allow-all", "--allow-all-tools", "--yolo");
    private static final List<String> VENDOR_HOSTS = List.of(
            "api.github.com",
            "api.githubcopilot.com",
            "api.individual.githubcopilot.com",
            "api.business.githubcopilot.com",
            "api.enterprise.githubcopilot.com");
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("copilot")
            .installHint("install it with \"npm install -g @github/copilot\" and sign in with \"copilot login\"")
            .settings(List.of(AcpGrants.LEVEL))
            .grantKinds(AcpGrants.KINDS)
            .variables(List.of("COPILOT_*", "GH_HOST"))
            .setsEffort(true)
            .build();

    /** Makes the adapter. */
    public CopilotAdapter() {}

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Installation probe(AgentContext agent) {
        Installation found = InstallationProbe.probe(agent, List.of("--help"), List.of("--acp"), List.of());
        // Copilot prints its version in a sentence, so drop the full stop.
        return Installation.of(found.version().replaceFirst("\\.$", ""), found.features());
    }

    @Override
    public Launch launch(RunContext run) {
        if (!run.profile().trustsRepository()) {
            RepositoryHooks.requireNone(run, settings(run));
        }
        List<String> arguments = new ArrayList<>(List.of("--acp"));
        // With the owner's own provider, a session offers no choice of model.
        run.model().ifPresent(model -> arguments.add("--model=" + model));
        run.effort().ifPresent(effort -> arguments.add("--reasoning-effort=" + effort));
        arguments.addAll(run.profile().list("args"));
        AcpSessionSettings sessionSettings =
                AcpSessionSettings.of(run).withoutModel().withoutEffort().withGrants(AcpGrants.of(run)::cover);
        return Launch.dialogue(
                        arguments,
                        channel -> AcpDialogue.start(
                                channel,
                                run,
                                run.prompt(),
                                run.conversationId().orElse(null),
                                KnownAcpDialect.COPILOT,
                                sessionSettings))
                // Inherited from the owner's shell, this would allow every tool and trust the folder.
                .withVariables(Map.of("COPILOT_ALLOW_ALL", "false"));
    }

    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        return run.profile().list("args").stream().anyMatch(NEVER_ASKING::contains)
                ? run.rules()
                : HonouredRules.ACP.missedIn(run);
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        Path folder = settings(run);
        return AgentNeeds.withModel(
                        AgentNeeds.of(run),
                        AgentNeeds.addressesIn(run.environment(), "COPILOT_PROVIDER_BASE_URL"),
                        VENDOR_HOSTS)
                .folders(List.of(folder))
                .settings(AgentNeeds.settingsIn(folder, "skills", "agents", "hooks", "instructions"))
                .caches(List.of(cache(run), folder.resolve("installed-plugins")))
                .sessions(List.of(folder.resolve("session-state")))
                .telemetry(List.of(
                        "*.githubcopilot.com",
                        "copilot-telemetry.githubusercontent.com",
                        "collector.github.com",
                        "*.exp-tas.com"))
                .variables(Map.of("COPILOT_AUTO_UPDATE", "false"))
                .build();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return AcpGrants.offer(run, refusals);
    }

    @Override
    public List<String> audit(AgentContext agent) {
        return agent.profile().list("args").stream().anyMatch(NEVER_ASKING::contains)
                ? List.of("its arguments allow every tool, so little or nothing will reach the approval queue")
                : List.of();
    }

    @Override
    public List<Path> protectedDirectories(AgentContext agent) {
        return List.of(settings(agent), cache(agent));
    }

    /** Copilot unpacks its own program into the cache, and runs it from there. */
    private static Path cache(AgentContext agent) {
        return agent.home()
                .resolve(agent.environment().getOrDefault("XDG_CACHE_HOME", ".cache"))
                .resolve("copilot");
    }

    private static Path settings(AgentContext agent) {
        return agent.home().resolve(agent.environment().getOrDefault("COPILOT_HOME", ".copilot"));
    }
}
