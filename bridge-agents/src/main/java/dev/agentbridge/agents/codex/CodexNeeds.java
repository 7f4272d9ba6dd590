package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What codex needs inside the bridge's sandbox. Its settings are scanned line by line, as for {@link PermissionProfile}. */
final class CodexNeeds {
    private static final List<String> VENDOR = List.of("api.openai.com", "chatgpt.com", "auth.openai.com");

    private final RunContext run;
    private final Path folder;
    private final String settings;

    CodexNeeds(RunContext run) {
        this.run = run;
        this.folder = CodexAdapter.settings(run);
        Stream<String> files = Stream.concat(
                        Stream.of(Path.of("/etc/codex/config.toml")), AgentNeeds.settingsIn(folder).stream())
                .filter(file -> file.toString().endsWith("config.toml"))
                .map(AgentFiles::read);
        this.settings = Stream.concat(files, run.profile().list("args").stream())
                .flatMap(String::lines)
                .filter(line -> !line.strip().startsWith("#"))
                .collect(joining("\n"));
    }

    SandboxNeeds needs() {
        Path login = folder.resolve("auth.json");
        boolean usesVendor = values("model_provider").allMatch("openai"::equals)
                || settings.matches("(?s).*requires_openai_auth\\s*=\\s*true.*");
        if (usesVendor
                && values("cli_auth_credentials_store")
                        .anyMatch(store -> store.equals("keyring") || (store.equals("auto") && !Files.exists(login)))
                && !run.environment().containsKey("CODEX_API_KEY")) {
            throw AgentNeeds.cannotRun(
                    "codex keeps its login in the keyring, which the sandbox cannot reach; set cli_auth_credentials_store = \"file\" and sign in again");
        }
        SandboxNeeds.Builder needs = AgentNeeds.of(run)
                .folders(List.of(folder))
                .settings(AgentNeeds.settingsIn(folder, "rules", "skills", "prompts", "agents", "hooks"))
                .caches(List.of(folder.resolve("plugins")))
                .sessions(List.of(folder.resolve("sessions")))
                .logins(List.of(new TokenLogin(
                        login, "refresh_token", "access_token", List.of("id_token", "last_refresh"), List.of())))
                .endpoints(AgentNeeds.addresses(values("\\w*base_url")))
                .endpoints(AgentNeeds.addressesIn(run.environment(), "OPENAI_BASE_URL|CODEX_\\w*URL\\w*"))
                .telemetry(List.of("ab.chatgpt.com", "*.sentry.io"));
        return (usesVendor ? needs.endpoints(AgentNeeds.https(VENDOR)) : needs.telemetry(VENDOR)).build();
    }

    /** At each start codex would update its list of plugins from a public host, and so put a question to an owner who uses none. */
    List<String> overrides() {
        return Pattern.compile("(?m)^\\s*\\[?plugins[.\\]]").matcher(settings).find()
                ? List.of()
                : List.of("-c", "features.plugins=false");
    }

    private Stream<String> values(String key) {
        return Pattern.compile("\\b" + key + "[\"']?\\s*=\\s*[\"']?([^\"'\\s,}]+)")
                .matcher(settings)
                .results()
                .map(found -> found.group(1));
    }
}
