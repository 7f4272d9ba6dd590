package dev.agentbridge.agents.copilot;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.agents.internal.References;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What Copilot CLI needs inside the bridge's sandbox. Its GitHub token is a subscription's, so it is not relayed. */
final class CopilotNeeds {
    private static final List<String> VENDOR_HOSTS = List.of(
            "api.github.com",
            "api.githubcopilot.com",
            "api.individual.githubcopilot.com",
            "api.business.githubcopilot.com",
            "api.enterprise.githubcopilot.com");
    private static final List<String> TOKEN_VARIABLES = List.of("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN");
    private static final String PROVIDER = "COPILOT_PROVIDER_";

    private final RunContext run;
    private final Path folder;
    private final SandboxNeeds.Builder needs;

    CopilotNeeds(RunContext run, Path folder) {
        this.run = run;
        this.folder = folder;
        this.needs = AgentNeeds.of(run);
    }

    SandboxNeeds needs(Path cache) {
        JsonNode state = AgentFiles.readSettings(folder.resolve("config.json"));
        List<String> tokens = Stream.concat(
                        TOKEN_VARIABLES.stream().map(this::variable),
                        Stream.of("copilotTokens", "copilot_tokens")
                                .flatMap(field -> state.path(field).valueStream())
                                .map(JsonNode::asText))
                .filter(token -> !token.isEmpty())
                .toList();
        List<URI> provider = AgentNeeds.addressesIn(run.environment(), PROVIDER + "BASE_URL");
        if (!provider.isEmpty()) {
            relayKey();
            needs.withheld(variable("COPILOT_OFFLINE").equals("true") ? tokens : List.of());
        } else if (tokens.isEmpty()) {
            throw AgentNeeds.cannotRun(
                    "Copilot is signed in through the keyring or gh, if at all, and the sandbox can reach neither; put a token in COPILOT_GITHUB_TOKEN");
        } else {
            String host = ModelKeys.first(variable("COPILOT_GH_HOST"), variable("GH_HOST"));
            needs.endpoints(AgentNeeds.https(
                            host.endsWith(".ghe.com") ? List.of("api." + host, "copilot-api." + host) : List.of()))
                    .endpoints(AgentNeeds.addressesIn(run.environment(), "COPILOT_\\w*API_URL"));
        }
        return AgentNeeds.withModel(needs, provider, VENDOR_HOSTS)
                .folders(List.of(folder))
                .settings(AgentNeeds.settingsIn(folder, "skills", "agents", "hooks", "instructions"))
                .references(References.inSettings(
                        AgentFiles.readSettings(folder.resolve("mcp-config.json")), folder, run.home()))
                .caches(List.of(cache, folder.resolve("installed-plugins")))
                .sessions(List.of(folder.resolve("session-state")))
                .telemetry(List.of(
                        "*.githubcopilot.com",
                        "copilot-telemetry.githubusercontent.com",
                        "collector.github.com",
                        "*.exp-tas.com"))
                .variables(Map.of("COPILOT_AUTO_UPDATE", "false"))
                .build();
    }

    private void relayKey() {
        String token = variable(PROVIDER + "BEARER_TOKEN");
        Optional<KeyRelay.Helper> helper = Optional.of(variable(PROVIDER + "API_KEY_COMMAND"))
                .filter(command -> !command.isEmpty())
                .map(command -> ModelKeys.shellHelper(command, run.profile().table("env"), Duration.ZERO));
        String key =
                ModelKeys.first(token, helper.isPresent() ? KeyRelay.PLACEHOLDER : "", variable(PROVIDER + "API_KEY"));
        ModelKeys keys = new ModelKeys(needs);
        helper.ifPresent(found -> keys.hideFilesOf(found, folder, run.home()));
        keys.withholdKeysIn(run.environment(), PROVIDER + ".*");
        keys.relay(
                        variable(PROVIDER + "BASE_URL"),
                        ModelKeys.inAnyHeader(key),
                        ModelKeys.headersIn(variable(PROVIDER + "HEADERS"), "\\R|\\\\n"),
                        helper)
                .ifPresent(inside ->
                        needs.variables(Map.of(PROVIDER + "BASE_URL", inside, PROVIDER + "TRANSPORT", "http")));
        helper.ifPresent(any -> needs.variables(Map.of(PROVIDER + "API_KEY_COMMAND", "echo " + KeyRelay.PLACEHOLDER)));
    }

    private String variable(String name) {
        return run.environment().getOrDefault(name, "").strip();
    }
}
