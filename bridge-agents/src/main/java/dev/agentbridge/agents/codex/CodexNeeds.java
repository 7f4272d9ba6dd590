package dev.agentbridge.agents.codex;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.EnvFile;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.agents.internal.References;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What codex needs inside the bridge's sandbox, and the arguments that point it at the relay. */
final class CodexNeeds {
    private static final List<String> VENDOR = List.of("api.openai.com", "chatgpt.com");
    private static final String SIGN_IN = "auth.openai.com";
    private static final String BUILT_IN = "openai";
    private static final String STORED_KEY = "OPENAI_API_KEY";

    private final RunContext run;
    private final Path folder;
    private final Path loginFile;
    private final JsonNode settings;
    private final String providerName;
    private final JsonNode provider;
    private final SandboxNeeds.Builder needs;
    private final List<String> overrides = new ArrayList<>();

    CodexNeeds(RunContext run) {
        this.run = run;
        this.folder = CodexAdapter.settings(run);
        this.loginFile = folder.resolve("auth.json");
        this.settings = CodexSettings.read(run);
        this.providerName = settings.path("model_provider").asText(BUILT_IN);
        this.provider = settings.path("model_providers").path(providerName);
        this.needs = AgentNeeds.of(run);
        // At each start codex would update its list of plugins from a public host, and so put a question to an owner
        // who uses none.
        if (!settings.has("plugins")) {
            overrides.add("features.plugins=false");
        }
        signIn();
    }

    SandboxNeeds needs() {
        return needs.folders(List.of(folder))
                .settings(AgentNeeds.settingsIn(folder, "rules", "skills", "prompts", "agents", "hooks"))
                .references(References.inSettings(settings, folder, run.home()))
                .references(References.inSettings(
                        AgentFiles.readSettings(folder.resolve("hooks.json")), folder, run.home()))
                .caches(List.of(folder.resolve("plugins")))
                .sessions(List.of(folder.resolve("sessions")))
                .endpoints(AgentNeeds.addresses(Stream.of(
                        Json.text(provider, "base_url"),
                        Json.text(settings, "openai_base_url"),
                        Json.text(settings, "chatgpt_base_url"))))
                .endpoints(AgentNeeds.addressesIn(run.environment(), "OPENAI_BASE_URL|CODEX_\\w*URL\\w*"))
                .variables(AgentNeeds.proxiesIn(envFile()))
                .files(
                        envFile().keySet().stream().anyMatch(AgentNeeds::isProxy)
                                ? Map.of(
                                        folder.resolve(".env"),
                                        AgentFiles.read(folder.resolve(".env"))
                                                .replaceAll("(?im)^.*\\b(HTTPS?|ALL|NO)_PROXY\\h*=.*$", ""))
                                : Map.of())
                .telemetry(List.of(SIGN_IN, "ab.chatgpt.com", "*.sentry.io"))
                .telemetry(VENDOR)
                .build();
    }

    List<String> overrides() {
        return overrides.stream().flatMap(setting -> Stream.of("-c", setting)).toList();
    }

    private void signIn() {
        Map<String, String> variables = new HashMap<>(run.environment());
        variables.putAll(envFile());
        String keyVariable = Json.text(provider, "env_key");
        String key = ModelKeys.first(
                variables.get(keyVariable),
                Json.text(provider, "experimental_bearer_token"),
                provider.has("auth") ? KeyRelay.PLACEHOLDER : "");
        ModelKeys keys = new ModelKeys(needs);
        keys.withholdKeysIn(variables, "(CODEX|OPENAI|AZURE_OPENAI)_.*");
        settings.path("model_providers")
                .forEach(any -> needs.withheld(List.of(
                        Json.text(any, "experimental_bearer_token"),
                        variables.getOrDefault(Json.text(any, "env_key"), ""))));
        if (key.isEmpty()
                && (providerName.equals(BUILT_IN)
                        || provider.path("requires_openai_auth").asBoolean())) {
            needs.endpoints(AgentNeeds.https(VENDOR));
            key = ModelKeys.first(variables.get("CODEX_API_KEY"));
            key = key.isEmpty() ? useLoginFile() : key;
            if (key.isEmpty()) {
                return;
            }
        }
        Map<String, String> custom = new HashMap<>();
        provider.path("http_headers").forEachEntry((name, value) -> custom.put(name, value.asText()));
        provider.path("env_http_headers")
                .forEachEntry((name, value) -> custom.put(name, variables.getOrDefault(value.asText(), "")));
        helper().ifPresent(found -> keys.hideFilesOf(found, folder, run.home()));
        boolean builtIn = providerName.equals(BUILT_IN);
        String address = ModelKeys.first(
                builtIn ? Json.text(settings, "openai_base_url") : Json.text(provider, "base_url"),
                provider.isObject() || builtIn ? "https://api.openai.com/v1" : "");
        String table = "model_providers." + providerName + ".";
        keys.relay(address, key.isEmpty() ? Map.of() : Map.of("authorization", "Bearer " + key), custom, helper())
                .ifPresent(inside -> {
                    overrides.add((builtIn ? "openai_base_url=" : table + "base_url=") + SandboxConfig.toml(inside));
                    if (variables.containsKey(keyVariable)) {
                        needs.variables(Map.of(keyVariable, KeyRelay.PLACEHOLDER));
                    }
                    if (provider.has("auth")) {
                        overrides.addAll(List.of(
                                table + "auth.command=\"/bin/echo\"",
                                table + "auth.args=[\"" + KeyRelay.PLACEHOLDER + "\"]",
                                table + "auth.cwd=\"/\""));
                    }
                });
    }

    /** Returns the key that the file holds, or none if it holds a subscription. */
    private String useLoginFile() {
        String store = Json.text(settings, "cli_auth_credentials_store");
        if (store.equals("keyring") || (store.equals("auto") && !Files.exists(loginFile))) {
            throw AgentNeeds.cannotRun(
                    "codex keeps its login in the keyring, which the sandbox cannot reach; set cli_auth_credentials_store = \"file\" and sign in again");
        }
        JsonNode login = AgentFiles.readSettings(loginFile);
        String key = Json.text(login, STORED_KEY);
        if (!key.isEmpty() && login.path("auth_mode").asText("apikey").equals("apikey")) {
            needs.files(Map.of(
                    loginFile,
                    Json.write(Json.object().put("auth_mode", "apikey").put(STORED_KEY, KeyRelay.PLACEHOLDER))));
            return key;
        }
        List<URI> signIn = AgentNeeds.addresses(Stream.of(
                "https://" + SIGN_IN, run.environment().getOrDefault("CODEX_REFRESH_TOKEN_URL_OVERRIDE", "")));
        needs.logins(List.of(new TokenLogin(
                loginFile,
                "refresh_token",
                "access_token",
                field -> !field.equals(STORED_KEY),
                new Login.Refresh(List.of("debug", "models"), signIn))));
        return "";
    }

    private Optional<KeyRelay.Helper> helper() {
        return Optional.of(provider.path("auth"))
                .filter(JsonNode::isObject)
                .map(auth -> new KeyRelay.Helper(
                        Stream.concat(Stream.of(Json.text(auth, "command")), Json.texts(auth.path("args")).stream())
                                .toList(),
                        run.profile().table("env"),
                        Duration.ofMillis(auth.path("refresh_interval_ms").asLong(300_000))));
    }

    /** codex takes no variable of its own from this file. */
    private Map<String, String> envFile() {
        Map<String, String> variables = EnvFile.read(Stream.of(folder.resolve(".env")));
        variables.keySet().removeIf(name -> name.startsWith("CODEX_"));
        return variables;
    }
}
