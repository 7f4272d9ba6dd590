package dev.agentbridge.agents.copilot;

import dev.agentbridge.agents.acp.AcpClient;
import dev.agentbridge.agents.acp.AcpGrants;
import dev.agentbridge.agents.acp.KnownAcpAgent;
import dev.agentbridge.agents.acp.SessionSetup;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.InstallationProbe;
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
        SessionSetup session = new SessionSetup(run, KnownAcpAgent.COPILOT, run.prompt())
                .withoutModelAndEffort()
                .allowing(AcpGrants.of(run)::cover);
        return Launch.dialogue(arguments, session::open)
                // Inherited from the owner's shell, this would allow every tool and trust the folder.
                .withVariables(Map.of("COPILOT_ALLOW_ALL", "false"));
    }

    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        return run.profile().list("args").stream().anyMatch(NEVER_ASKING::contains)
                ? run.rules()
                : AcpClient.HONOURED.missedIn(run);
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        return new CopilotNeeds(run, settings(run)).needs(cache(run));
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
        return AgentFiles.folder(agent, "XDG_CACHE_HOME", ".cache").resolve("copilot");
    }

    private static Path settings(AgentContext agent) {
        return AgentFiles.folder(agent, "COPILOT_HOME", ".copilot");
    }
}
