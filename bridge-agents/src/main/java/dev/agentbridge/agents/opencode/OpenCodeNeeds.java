package dev.agentbridge.agents.opencode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What opencode needs inside the bridge's sandbox. */
final class OpenCodeNeeds {
    /** The hosts of the providers whose address is built into their client, and so is missing from opencode's catalogue. */
    private static final Map<String, List<String>> BUILT_IN_HOSTS = Map.of(
            "anthropic",
            List.of("api.anthropic.com"),
            "openai",
            List.of("api.openai.com", "chatgpt.com", "auth.openai.com"),
            "google",
            List.of("generativelanguage.googleapis.com"),
            "github-copilot",
            List.of("api.githubcopilot.com"),
            "xai",
            List.of("api.x.ai"),
            "groq",
            List.of("api.groq.com"),
            "mistral",
            List.of("api.mistral.ai"),
            "opencode",
            List.of("opencode.ai"));

    private static final List<String> CATALOGUES = List.of("models.opencode.ai", "models.dev");

    private final RunContext run;
    private final List<Path> settingsPaths;
    private final List<JsonNode> settings;

    /** The paths are the files and folders that hold the owner's settings. */
    OpenCodeNeeds(RunContext run, List<Path> settingsPaths) {
        this.run = run;
        this.settingsPaths = settingsPaths;
        Stream<String> files = settingsPaths.stream()
                .flatMap(path -> Stream.of(
                        path,
                        path.resolve("config.json"),
                        path.resolve("opencode.json"),
                        path.resolve("opencode.jsonc")))
                .filter(Files::isRegularFile)
                .map(AgentFiles::read);
        this.settings = Stream.concat(files, Stream.ofNullable(run.environment().get(GrantConfig.VARIABLE)))
                .map(text -> Json.readLenient(text.replace("\uFEFF", "")))
                .toList();
    }

    /** The folder with the conversations and the login. */
    static Path data(AgentContext agent) {
        return folder(agent, "XDG_DATA_HOME", ".local/share");
    }

    SandboxNeeds needs() {
        SandboxNeeds.Builder needs = AgentNeeds.of(run)
                .sessions(List.of(data(run)))
                .caches(List.of(folder(run, "XDG_CACHE_HOME", ".cache")))
                .settings(List.of(
                        folder(run, "XDG_STATE_HOME", ".local/state").resolve("model.json"),
                        run.home().resolve(".claude/CLAUDE.md"),
                        run.home().resolve(".claude/skills")))
                .variables(Map.of("OPENCODE_DISABLE_AUTOUPDATE", "1", "OPENCODE_DISABLE_LSP_DOWNLOAD", "1"))
                .endpoints(AgentNeeds.https(CATALOGUES))
                .telemetry(List.of("opncd.ai", "*.opencode.ai"));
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
        Set<String> providers = new TreeSet<>(OpenCodeAdapter.isVersion2(run) ? lendKeys(needs) : lendLogin(needs));
        settings.forEach(source -> providersIn(source).forEach(provider -> providers.add(provider.getKey())));
        chosenProvider().ifPresent(providers::add);
        (providers.isEmpty() ? Set.of("opencode") : providers)
                .forEach(provider -> needs.endpoints(addressesOf(provider)));
        return needs.build();
    }

    /** Returns the providers that the owner is signed in to. A sign-in that expires is lent only for the chosen model, or tasks would queue up for a refresh that never comes. */
    private List<String> lendLogin(SandboxNeeds.Builder needs) {
        Path file = data(run).resolve("auth.json");
        JsonNode login = Json.read(AgentFiles.read(file));
        List<String> all = login.propertyStream().map(Map.Entry::getKey).toList();
        List<String> notLent = all.stream()
                .filter(provider -> login.path(provider).path("expires").asLong() > 0
                        && chosenProvider()
                                .filter(chosen -> !chosen.equals(provider))
                                .isPresent())
                .toList();
        needs.logins(List.of(new TokenLogin(file, "refresh", "access", List.of("expires"), notLent)));
        return all;
    }

    /** 2.x keeps logins in its database, to which a refreshed token cannot be returned. Keys need no refresh, and go in as settings. */
    private List<String> lendKeys(SandboxNeeds.Builder needs) {
        if (AgentFiles.names(data(run)).stream().noneMatch(name -> name.endsWith(".db"))) {
            return List.of();
        }
        JsonNode stored = Json.read(run.query(List.of("auth", "export", OpenCodeAdapter.STANDALONE), Map.of())
                .stdout());
        if (!stored.isArray()) {
            throw AgentNeeds.cannotRun("opencode did not list its logins; run \"opencode auth list\" to see why");
        }
        ObjectNode content =
                Json.readLenient(run.environment().getOrDefault(GrantConfig.VARIABLE, "{}")) instanceof ObjectNode own
                        ? own
                        : Json.object();
        List<String> lent = new ArrayList<>();
        for (JsonNode login : stored) {
            String provider = login.path("integrationID").asText();
            if (!login.path("active").asBoolean(true)) {
                continue;
            }
            if (login.at("/value/key").isTextual()) {
                content.withObjectProperty("provider")
                        .withObjectProperty(provider)
                        .withObjectProperty("options")
                        .set("apiKey", login.at("/value/key"));
                lent.add(provider);
            } else if (chosenProvider().map(provider::equals).orElse(true)) {
                throw AgentNeeds.cannotRun(
                        "a token that opencode 2 refreshed in the sandbox could not be given back, so your sign-in to "
                                + provider
                                + " cannot be shared with the sandbox; use an API key, choose another provider's model");
            }
        }
        if (!lent.isEmpty()) {
            needs.variables(Map.of(GrantConfig.VARIABLE, Json.write(content)));
        }
        return lent;
    }

    private Optional<String> chosenProvider() {
        return run.model()
                .or(() -> settings.stream()
                        .map(source -> Json.text(source, "model"))
                        .filter(model -> !model.isEmpty())
                        .reduce((weaker, stronger) -> stronger))
                .map(model -> model.replaceFirst("/.*", ""));
    }

    private List<URI> addressesOf(String provider) {
        List<URI> configured = AgentNeeds.addresses(settings.stream()
                .flatMap(OpenCodeNeeds::providersIn)
                .filter(entry -> entry.getKey().equals(provider))
                .flatMap(entry -> Stream.concat(
                        entry.getValue().findValuesAsText("baseURL").stream(),
                        Stream.of(Json.text(entry.getValue(), "api"))))
                .map(this::expanded));
        if (!configured.isEmpty()) {
            return configured;
        }
        if (BUILT_IN_HOSTS.containsKey(provider)) {
            return AgentNeeds.https(BUILT_IN_HOSTS.get(provider));
        }
        JsonNode catalogue = Json.read(
                AgentFiles.read(folder(run, "XDG_CACHE_HOME", ".cache").resolve("models.json")));
        return AgentNeeds.addresses(Stream.of(Json.text(catalogue.path(provider), "api")));
    }

    private String expanded(String text) {
        return Pattern.compile("\\{env:(\\w+)}")
                .matcher(text)
                .replaceAll(name -> Matcher.quoteReplacement(run.environment().getOrDefault(name.group(1), "")));
    }

    private static Stream<Map.Entry<String, JsonNode>> providersIn(JsonNode source) {
        return Stream.of("provider", "providers")
                .flatMap(key -> source.path(key).propertyStream());
    }

    static Path folder(AgentContext agent, String variable, String inHome) {
        return AgentFiles.folder(agent, variable, inHome).resolve("opencode");
    }
}
