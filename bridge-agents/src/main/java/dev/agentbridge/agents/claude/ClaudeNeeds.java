package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.agents.internal.References;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What Claude Code needs inside the bridge's sandbox. */
final class ClaudeNeeds {
    static final String OWN_SANDBOX_OFF = "{\"sandbox\":{\"enabled\":false}}";

    private static final Path MANAGED_SETTINGS = Path.of("/etc/claude-code/managed-settings.json");
    private static final String VENDOR = "api.anthropic.com";
    private static final String SIGN_IN = "platform.claude.com";
    private static final String BASE_URL = "ANTHROPIC_BASE_URL";
    private static final String API_KEY = "ANTHROPIC_API_KEY";
    private static final String AUTH_TOKEN = "ANTHROPIC_AUTH_TOKEN";
    private static final String HELPER = "apiKeyHelper";

    /** Claude Code remembers a key that the owner has approved by so many of its last characters. */
    private static final int REMEMBERED_END = 20;

    private final RunContext run;
    private final Path folder;
    private final Path stateFile;
    private final JsonNode state;
    private final SandboxNeeds.Builder needs;
    private final ModelKeys keys;

    /** The settings files, weakest first. */
    private final Map<Path, JsonNode> settings = new LinkedHashMap<>();

    /** The variables that the settings set, and all that Claude Code would have outside. */
    private final Map<String, String> fromSettings = new HashMap<>();

    private final Map<String, String> variables;

    ClaudeNeeds(RunContext run, Path folder) {
        this.run = run;
        this.folder = folder;
        this.stateFile =
                (run.environment().containsKey("CLAUDE_CONFIG_DIR") ? folder : run.home()).resolve(".claude.json");
        this.state = AgentFiles.readSettings(stateFile);
        this.needs = AgentNeeds.of(run);
        this.keys = new ModelKeys(needs);
        Stream.of(folder.resolve("settings.json"), MANAGED_SETTINGS)
                .forEach(file -> settings.put(file, AgentFiles.readSettings(file)));
        Stream.concat(Stream.of(state), settings.values().stream())
                .forEach(source ->
                        source.path("env").forEachEntry((name, value) -> fromSettings.put(name, value.asText())));
        this.variables = new HashMap<>(run.environment());
        variables.putAll(fromSettings);
    }

    SandboxNeeds needs() {
        keepOwnSandboxesDenies();
        restateSettings();
        List<URI> configured = AgentNeeds.addressesIn(variables, "ANTHROPIC_\\w*BASE_URL");
        Optional<CloudProvider> cloud = CloudProvider.switchedOn(variables).findFirst();
        AgentNeeds.withModel(
                needs,
                cloud.filter(any -> configured.isEmpty())
                        .map(chosen -> chosen.endpoints(variables))
                        .orElse(configured),
                List.of(VENDOR));
        if (variables.containsKey("CLAUDE_CODE_CLIENT_CERT")) {
            needs.keyInside();
            run.warn(
                    "the relay cannot show Claude Code's client certificate, so any key of Claude Code's is in the sandbox");
            Stream.of("CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY")
                    .forEach(name -> needs.references(References.file(variable(name), run.home(), run.home()).stream()
                            .toList()));
            lendLogin();
        } else {
            cloud.ifPresentOrElse(this::useCloud, this::useKeyOrLogin);
            keys.withholdKeysIn(variables, "ANTHROPIC_.*");
            needs.withheld(Stream.of(variable(API_KEY), Json.text(state, "primaryApiKey"))
                    .flatMap(key -> Stream.of(key, key.substring(Math.max(0, key.length() - REMEMBERED_END))))
                    .toList());
        }
        return needs.folders(List.of(folder))
                .settings(AgentNeeds.settingsIn(
                        folder, "rules", "skills", "agents", "commands", "hooks", "output-styles", "workflows"))
                .settings(List.of(stateFile))
                .references(References.importedBy(folder.resolve("CLAUDE.md"), run.home()))
                .references(References.inSettings(state.path("mcpServers"), run.home(), run.home()))
                .caches(List.of(folder.resolve("plugins")))
                .sessions(List.of(folder.resolve("projects")))
                .telemetry(List.of(
                        SIGN_IN,
                        "statsig.anthropic.com",
                        "mcp-proxy.anthropic.com",
                        "downloads.claude.ai",
                        "*.sentry.io",
                        "*.datadoghq.com"))
                // Claude Code skips its prompts for root only if it is told that it is in a sandbox.
                .variables(Map.of(
                        "IS_SANDBOX",
                        "1",
                        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                        "1",
                        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
                        "1"))
                .build();
    }

    /** The bridge's sandbox hides what lies outside the repository, but cannot close a part of it. */
    private void keepOwnSandboxesDenies() {
        settings.values().stream()
                .map(source -> source.path("sandbox"))
                .filter(own -> own.path("enabled").asBoolean())
                .forEach(own -> {
                    Stream.of("denyRead", "denyWrite")
                            .flatMap(key -> Json.texts(own.path("filesystem").path(key)).stream())
                            .filter(path -> !path.matches("(~/|/)[^*].*"))
                            .findFirst()
                            .ifPresent(path -> {
                                throw AgentNeeds.cannotRun("Claude Code's own sandbox denies " + path
                                        + ", which the bridge's would open; remove that deny");
                            });
                    needs.telemetry(Json.texts(own.path("network").path("deniedDomains")));
                });
    }

    /** The settings' variables beat the environment, so those that the sandbox has to know or change move out of the files. */
    private void restateSettings() {
        Predicate<String> moves = name -> AgentNeeds.isProxy(name)
                || name.matches("ANTHROPIC_.*|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|CLAUDE_CODE_OAUTH_TOKEN");
        Map<String, String> moved = new HashMap<>(fromSettings);
        moved.keySet().removeIf(moves.negate());
        needs.variables(moved).variables(AgentNeeds.proxiesIn(moved));
        Map<Path, JsonNode> files = new HashMap<>(settings);
        files.put(stateFile, state);
        files.forEach((file, source) -> {
            if (source.has(HELPER)
                    || source.path("env")
                            .propertyStream()
                            .map(Map.Entry::getKey)
                            .anyMatch(moves)) {
                ObjectNode copy = source.deepCopy();
                copy.remove(HELPER);
                if (copy.get("env") instanceof ObjectNode own) {
                    own.remove(moved.keySet());
                }
                needs.files(Map.of(file, Json.write(copy)));
            }
        });
        settings.values()
                .forEach(source -> needs.references(References.inSettings(source.path("hooks"), folder, run.home())));
    }

    /** Foundry's client refuses an address beside the name of a resource. */
    private void useCloud(CloudProvider cloud) {
        Optional<String> inside =
                cloud.keyVariable().flatMap(name -> keys.relay(cloud.address(variables), variable(name)));
        inside.ifPresentOrElse(
                address -> needs.variables(Map.of(cloud.addressVariable(), address, "ANTHROPIC_FOUNDRY_RESOURCE", "")),
                () -> needs.references(cloud.credentials(variables, run.home())));
    }

    /** In Claude Code's own order. A subscription's token is never relayed. */
    private void useKeyOrLogin() {
        Optional<KeyRelay.Helper> helper = helper();
        helper.ifPresent(found -> keys.hideFilesOf(found, folder, run.home()));
        boolean subscribed = !variable("CLAUDE_CODE_OAUTH_TOKEN").isEmpty()
                || AgentFiles.readSettings(credentials()).has("claudeAiOauth");
        String printed = helper.isPresent() ? KeyRelay.PLACEHOLDER : "";
        String token = ModelKeys.first(variable(AUTH_TOKEN), printed);
        String key = ModelKeys.first(variable(API_KEY), printed, subscribed ? "" : Json.text(state, "primaryApiKey"));
        if (key.isEmpty() && token.isEmpty()) {
            lendLogin();
            return;
        }
        Map<String, String> headers = new HashMap<>();
        if (!key.isEmpty()) {
            headers.put("x-api-key", key);
            needs.variables(Map.of(API_KEY, KeyRelay.PLACEHOLDER));
        }
        if (!token.isEmpty()) {
            headers.put("authorization", "Bearer " + token);
            needs.variables(Map.of(AUTH_TOKEN, KeyRelay.PLACEHOLDER));
        }
        String address = ModelKeys.first(variable(BASE_URL), "https://" + VENDOR);
        keys.relay(address, headers, ModelKeys.headersIn(variable("ANTHROPIC_CUSTOM_HEADERS"), "\\R"), helper)
                .ifPresent(inside -> needs.variables(Map.of(BASE_URL, inside)));
        needs.withheld(List.of(variable("CLAUDE_CODE_OAUTH_TOKEN")));
    }

    /** A key in the environment beats the helper. */
    private Optional<KeyRelay.Helper> helper() {
        String life = variable("CLAUDE_CODE_API_KEY_HELPER_TTL_MS");
        Map<String, String> own = new HashMap<>(run.profile().table("env"));
        own.putAll(fromSettings);
        return settings.values().stream()
                .map(source -> Json.text(source, HELPER))
                .filter(command -> !command.isBlank() && variable(API_KEY).isEmpty())
                .reduce((weaker, stronger) -> stronger)
                .map(command -> ModelKeys.shellHelper(
                        command,
                        own,
                        life.matches("\\d{1,12}") ? Duration.ofMillis(Long.parseLong(life)) : Duration.ofMinutes(5)));
    }

    private void lendLogin() {
        if (ModelKeys.first(variable("CLAUDE_CODE_OAUTH_TOKEN"), variable(API_KEY), variable(AUTH_TOKEN))
                .isEmpty()) {
            Login.Refresh refresh = new Login.Refresh(List.of("-p", "/usage"), AgentNeeds.https(List.of(SIGN_IN)));
            needs.logins(List.of(
                    new TokenLogin(credentials(), "refreshToken", "accessToken", "claudeAiOauth"::equals, refresh)));
        }
    }

    private Path credentials() {
        return folder.resolve(".credentials.json");
    }

    private String variable(String name) {
        return variables.getOrDefault(name, "").strip();
    }
}
