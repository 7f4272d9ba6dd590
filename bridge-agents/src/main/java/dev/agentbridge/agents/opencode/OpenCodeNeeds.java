package dev.agentbridge.agents.opencode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What opencode needs inside the bridge's sandbox. */
final class OpenCodeNeeds {
    private static final List<String> CATALOGUES = List.of("models.opencode.ai", "models.dev");
    private static final String OWN_PROVIDER = "opencode";

    private final RunContext run;
    private final List<Path> settingsPaths;
    private final OpenCodeSettings settings;
    private final ProviderCatalogue catalogue;
    private final SandboxNeeds.Builder needs;
    private final ModelKeys keys;
    private final Path recentModels;

    /** What the run's own settings say about providers, on top of the owner's. */
    private final ObjectNode providers = Json.object();

    /** The paths are the files and folders that hold the owner's settings. */
    OpenCodeNeeds(RunContext run, List<Path> settingsPaths) {
        this.run = run;
        this.settingsPaths = settingsPaths;
        this.settings =
                new OpenCodeSettings(run, settingsPaths, run.environment().getOrDefault(GrantConfig.VARIABLE, ""));
        this.catalogue = new ProviderCatalogue(run);
        this.needs = AgentNeeds.of(run);
        this.keys = new ModelKeys(needs);
        this.recentModels = folder(run, "XDG_STATE_HOME", ".local/state").resolve("model.json");
    }

    /** The folder with the conversations and the login. */
    static Path data(AgentContext agent) {
        return folder(agent, "XDG_DATA_HOME", ".local/share");
    }

    static Path folder(AgentContext agent, String variable, String inHome) {
        return AgentFiles.folder(agent, variable, inHome).resolve("opencode");
    }

    /** The relay follows only the owner's settings, and would take a key that is meant for the repository's address to another. */
    static void requireNoAddressInRepository(RunContext run) {
        OpenCodeSettings repositorys = new OpenCodeSettings(
                run,
                RepositoryFiles.foldersDownTo(run.directory()).stream()
                        .flatMap(folder -> Stream.of(folder, folder.resolve(".opencode")))
                        .toList(),
                "");
        JsonNode relayed = Json.readLenient(run.environment().getOrDefault(GrantConfig.VARIABLE, "{}"))
                .path("provider");
        repositorys
                .providers()
                .filter(provider -> !repositorys.address(provider).isEmpty()
                        && relayed.path(provider).at("/options/apiKey").asText().equals(KeyRelay.PLACEHOLDER))
                .findFirst()
                .ifPresent(provider -> {
                    throw AgentNeeds.cannotRun("the repository's opencode settings give " + provider
                            + " an address, which the sandbox's relay does not follow; move it into your own settings");
                });
    }

    SandboxNeeds needs() {
        needs.sessions(List.of(data(run)))
                .caches(List.of(folder(run, "XDG_CACHE_HOME", ".cache")))
                .settings(List.of(
                        recentModels,
                        run.home().resolve(".claude/CLAUDE.md"),
                        run.home().resolve(".claude/skills")))
                .files(settings.includedFiles())
                .references(settings.namedFiles())
                .variables(Map.of("OPENCODE_DISABLE_AUTOUPDATE", "1", "OPENCODE_DISABLE_LSP_DOWNLOAD", "1"))
                .endpoints(AgentNeeds.https(CATALOGUES))
                .telemetry(List.of("opncd.ai", "*.opencode.ai", "auth.openai.com"));
        for (Path path : settingsPaths) {
            needs.settings(
                            Files.isDirectory(path)
                                    ? AgentFiles.names(path).stream()
                                            .filter(name -> !name.matches("node_modules|bin|\\.git"))
                                            .map(path::resolve)
                                            .toList()
                                    : List.of(path))
                    .caches(List.of(path.resolve("node_modules")));
        }
        Map<String, JsonNode> logins = OpenCodeAdapter.isVersion2(run) ? loginsInDatabase() : loginsInFile();
        Set<String> known = Stream.of(
                        logins.keySet().stream(),
                        settings.providers(),
                        catalogue.namedByVariables(),
                        usedProviders().stream())
                .flatMap(names -> names)
                .collect(Collectors.toCollection(TreeSet::new));
        (known.isEmpty() ? Set.of(OWN_PROVIDER) : known)
                .forEach(provider -> reach(provider, logins.getOrDefault(provider, Json.object())));
        lendSubscriptions(logins);
        if (!providers.isEmpty()) {
            needs.variables(Map.of(GrantConfig.VARIABLE, Json.write(ownSettings())));
        }
        return needs.build();
    }

    /** Opens the way to a provider, through the relay if it has a key. */
    private void reach(String provider, JsonNode login) {
        String fromVariable =
                ModelKeys.first(Stream.concat(settings.keyVariables(provider), ProviderCatalogue.keyVariables(provider))
                        .map(run.environment()::get)
                        .toArray(String[]::new));
        String key = ModelKeys.first(settings.option(provider, "apiKey"), Json.text(login, "key"), fromVariable);
        if (isSubscription(login)) {
            needs.withheld(List.of(key, fromVariable));
            key = "";
        }
        if (!login.path("metadata").isEmpty() && isUsed(provider)) {
            run.warn("the sandbox lacks what opencode stores beside the key for " + provider
                    + "; put that into the provider's options in its settings");
        }
        String configured = settings.address(provider);
        needs.endpoints(AgentNeeds.addresses(settings.allAddresses(provider)));
        if (key.isEmpty() && configured.isEmpty() && provider.equals(OWN_PROVIDER)) {
            needs.endpoints(AgentNeeds.https(List.of("opencode.ai")));
            return;
        }
        Map<String, String> addresses = configured.isEmpty()
                ? catalogue.addresses(provider)
                : Map.of(ProviderCatalogue.EVERY_MODEL, configured);
        needs.endpoints(AgentNeeds.addresses(addresses.values().stream()));
        if (!isSubscription(login) && relay(provider, key, addresses)) {
            needs.withheld(List.of(Json.text(login, "key"), fromVariable));
        } else if (!key.isEmpty() && isUsed(provider)) {
            run.warn(
                    "the key for " + provider
                            + " is in the sandbox, since the relay does not know its address; set its baseURL in opencode's settings");
            options(provider).put("apiKey", key);
            needs.keyInside();
        } else {
            needs.withheld(List.of(key, fromVariable));
        }
    }

    private boolean relay(String provider, String key, Map<String, String> addresses) {
        Map<String, Optional<String>> inside = new HashMap<>();
        addresses.forEach((model, address) -> inside.computeIfAbsent(
                        address,
                        any -> keys.relay(
                                address, ModelKeys.inAnyHeader(key), settings.headers(provider), Optional.empty()))
                .ifPresent(relay -> {
                    if (model.equals(ProviderCatalogue.EVERY_MODEL)) {
                        options(provider).put("baseURL", relay);
                    } else {
                        providers
                                .withObjectProperty(provider)
                                .withObjectProperty("models")
                                .withObjectProperty(model)
                                .withObjectProperty("provider")
                                .put("api", relay);
                    }
                }));
        boolean relayed = inside.values().stream().anyMatch(Optional::isPresent);
        if (relayed && !key.isEmpty()) {
            options(provider).put("apiKey", KeyRelay.PLACEHOLDER);
        }
        return relayed;
    }

    /** A login that is named by an address brings a company's settings. 2.x keeps tokens in its database, to which no refreshed one can be returned. */
    private void lendSubscriptions(Map<String, JsonNode> logins) {
        List<String> lent = logins.keySet().stream()
                .filter(provider -> isSubscription(logins.getOrDefault(provider, Json.object()))
                        && (isUsed(provider) || provider.contains("://")))
                .toList();
        if (lent.isEmpty()) {
            return;
        }
        if (OpenCodeAdapter.isVersion2(run)) {
            throw AgentNeeds.cannotRun(
                    "a token that opencode 2 refreshed in the sandbox could not be given back, so your sign-in to "
                            + lent.get(0)
                            + " cannot be shared with the sandbox; use an API key, or choose another provider's model");
        }
        List<String> arguments = Stream.of(List.of("run"), ModelChoice.arguments(run), List.of("Say OK."))
                .flatMap(List::stream)
                .toList();
        Login.Refresh refresh = new Login.Refresh(arguments, AgentNeeds.https(List.of("auth.openai.com", "auth.x.ai")));
        needs.logins(List.of(new TokenLogin(
                        data(run).resolve("auth.json"),
                        "refresh",
                        "access",
                        lent::contains,
                        provider -> lent.contains(provider)
                                && (chosenModel().isEmpty() || chosenModel().startsWith(provider + "/")),
                        refresh)))
                .endpoints(AgentNeeds.https(lent.contains("openai") ? List.of("chatgpt.com") : List.of()));
    }

    private Map<String, JsonNode> loginsInFile() {
        Map<String, JsonNode> logins = new TreeMap<>();
        AgentFiles.readSettings(data(run).resolve("auth.json")).forEachEntry(logins::put);
        return logins;
    }

    private Map<String, JsonNode> loginsInDatabase() {
        if (AgentFiles.names(data(run)).stream().noneMatch(name -> name.endsWith(".db"))) {
            return Map.of();
        }
        JsonNode stored = Json.read(OpenCodeAdapter.ask(run, "auth", "export", OpenCodeAdapter.STANDALONE)
                .stdout());
        if (!stored.isArray()) {
            throw AgentNeeds.cannotRun("opencode did not list its logins; run \"opencode auth list\" to see why");
        }
        Map<String, JsonNode> logins = new TreeMap<>();
        stored.valueStream()
                .filter(login -> login.path("active").asBoolean(true))
                .forEach(login -> logins.put(Json.text(login, "integrationID"), login.path("value")));
        return logins;
    }

    private ObjectNode ownSettings() {
        ObjectNode content =
                Json.readLenient(run.environment().getOrDefault(GrantConfig.VARIABLE, "{}")) instanceof ObjectNode own
                        ? own
                        : Json.object();
        Json.layOver(content.withObjectProperty("provider"), providers);
        return content;
    }

    private ObjectNode options(String provider) {
        return providers.withObjectProperty(provider).withObjectProperty("options");
    }

    private boolean isUsed(String provider) {
        return usedProviders().isEmpty() || usedProviders().contains(provider);
    }

    /** Those of the chosen model and of the agents' own models. None if opencode is left to choose. */
    private Set<String> usedProviders() {
        String chosen = chosenModel();
        return chosen.isEmpty()
                ? Set.of()
                : Stream.concat(
                                Stream.of(chosen),
                                settings.models()
                                        .filter(model -> model.contains("/") && !model.equals(settings.text("model"))))
                        .map(model -> model.replaceFirst("/.*", ""))
                        .collect(Collectors.toSet());
    }

    /** Of the model that was used last, only the provider is needed. */
    private String chosenModel() {
        String recent =
                AgentFiles.readSettings(recentModels).at("/recent/0/providerID").asText();
        return ModelKeys.first(run.model().orElse(""), settings.text("model"), recent.isEmpty() ? "" : recent + "/");
    }

    private static boolean isSubscription(JsonNode login) {
        return !login.isEmpty() && (!login.has("key") || login.has("token"));
    }
}
