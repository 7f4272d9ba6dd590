package dev.agentbridge.agents.gemini;

import dev.agentbridge.agents.acp.AcpGrants;
import dev.agentbridge.agents.acp.KnownAcpAgent;
import dev.agentbridge.agents.acp.SessionSetup;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.EnvFile;
import dev.agentbridge.agents.internal.HonouredRules;
import dev.agentbridge.agents.internal.InstallationProbe;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.Grant;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Runs {@code gemini --acp}. Its grants are {@code command}, {@code edit} and {@code level:accept-edits}. Stateless and
 * thread-safe.
 */
public final class GeminiAdapter implements AgentAdapter {

    /** Unless these are set, if only to nothing, Gemini takes them even from an untrusted repository's {@code .env}. */
    private static final List<String> READ_FROM_ANY_REPOSITORY =
            List.of("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION");

    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("gemini")
            .installHint("install it with \"npm install -g @google/gemini-cli\" and sign in by running \"gemini\" once")
            .settings(List.of(AcpGrants.LEVEL))
            .grantKinds(AcpGrants.KINDS)
            .variables(List.of(
                    "GEMINI_*",
                    "GOOGLE_API_KEY",
                    "GOOGLE_APPLICATION_CREDENTIALS",
                    "GOOGLE_CLOUD_LOCATION",
                    "GOOGLE_CLOUD_PROJECT",
                    "GOOGLE_CLOUD_PROJECT_ID",
                    "GOOGLE_GEMINI_BASE_URL",
                    "GOOGLE_GENAI_*",
                    "GOOGLE_VERTEX_BASE_URL"))
            .setsEffort(true)
            .build();

    /** Makes the adapter. */
    public GeminiAdapter() {}

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Installation probe(AgentContext agent) {
        return InstallationProbe.probe(agent, List.of("--help"), List.of("--acp"), List.of());
    }

    @Override
    public Launch launch(RunContext run) {
        List<String> arguments = new ArrayList<>(List.of("--acp"));
        arguments.addAll(run.profile().list("args"));
        // Gemini reads GEMINI.md itself only in a folder that it trusts.
        String prompt = run.profile().trustsRepository()
                ? RepositoryFiles.promptWithInstructions(run)
                : RepositoryFiles.promptWithInstructions(run, "GEMINI.md");
        // Grants do not go into --policy, which would replace the owner's own policies and so drop what they deny.
        SessionSetup session = new SessionSetup(run, KnownAcpAgent.GEMINI, prompt).allowing(AcpGrants.of(run)::cover);
        return Launch.dialogue(arguments, session::open).withVariables(launchVariables(run));
    }

    /** What is set on top of the environment, which takes precedence over the owner's {@code .env} file. */
    private Map<String, String> launchVariables(RunContext run) {
        boolean trusted = run.profile().trustsRepository();
        // Gemini skips ~/.gemini/.env in a folder that it does not trust, and the sandbox hides ~/.env.
        Path folder = protectedDirectories(run).get(0);
        Map<String, String> variables = EnvFile.read(Stream.of(folder.resolve(".env"), folder.resolveSibling(".env")));
        String wanted = String.join("|", DESCRIPTOR.variables()).replace("*", ".*");
        // GEMINI_CLI_HOME and its like would move the settings away from where the bridge has found them.
        variables.keySet().removeIf(name -> !name.matches(wanted) || name.startsWith("GEMINI_CLI_"));
        if (!trusted) {
            READ_FROM_ANY_REPOSITORY.forEach(name -> variables.putIfAbsent(name, ""));
        }
        variables.keySet().removeAll(run.environment().keySet());
        // This outranks the owner's list of trusted folders, which may cover the repository.
        variables.put("GEMINI_CLI_TRUST_WORKSPACE", Boolean.toString(trusted));
        return variables;
    }

    /** Gemini fetches by a prompt, which names no host exactly. */
    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        Set<String> asked = Set.of(Grant.COMMAND, Grant.EDIT);
        return run.profile().list("args").stream().anyMatch(argument -> argument.matches("-y|--yolo|--allowed-tools.*"))
                ? run.rules()
                : new HonouredRules(asked, asked).missedIn(run);
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        Map<String, String> variables = new HashMap<>(run.environment());
        variables.putAll(launchVariables(run));
        return new GeminiNeeds(run, protectedDirectories(run).get(0), variables).needs();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return AcpGrants.offer(run, refusals);
    }

    @Override
    public List<Path> protectedDirectories(AgentContext agent) {
        return List.of(AgentFiles.folder(agent, "GEMINI_CLI_HOME", "").resolve(".gemini"));
    }
}
