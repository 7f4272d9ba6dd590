package dev.agentbridge.agents.gemini;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.agents.internal.References;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What Gemini CLI needs inside the bridge's sandbox. */
final class GeminiNeeds {
    private static final String KEYED_HOST = "generativelanguage.googleapis.com";
    private static final String SIGN_IN = "oauth2.googleapis.com";
    private static final List<String> VENDOR_HOSTS = List.of(
            KEYED_HOST, "cloudcode-pa.googleapis.com", "aiplatform.googleapis.com", SIGN_IN, "www.googleapis.com");

    /** Gemini reads its login once, and the token lasts an hour. */
    private static final Duration LONGEST_RUN_ON_ONE_TOKEN = Duration.ofMinutes(45);

    private final RunContext run;
    private final Path folder;
    private final Map<String, String> variables;
    private final JsonNode settings;
    private final SandboxNeeds.Builder needs;
    private final ModelKeys keys;

    /** The variables are all that Gemini would have outside. */
    GeminiNeeds(RunContext run, Path folder, Map<String, String> variables) {
        this.run = run;
        this.folder = folder;
        this.variables = variables;
        this.settings = AgentFiles.readSettings(folder.resolve("settings.json"));
        this.needs = AgentNeeds.of(run);
        this.keys = new ModelKeys(needs);
    }

    SandboxNeeds needs() {
        AgentNeeds.withModel(needs, AgentNeeds.addressesIn(variables, "GOOGLE_\\w+_BASE_URL"), VENDOR_HOSTS);
        keys.withholdKeysIn(variables, "(GEMINI|GOOGLE)_.*");
        String chosen = settings.at("/security/auth/selectedType").asText();
        if (chosen.equals("oauth-personal")
                || (chosen.isEmpty() && variable("GOOGLE_GENAI_USE_GCA").equals("true"))) {
            lendLogin();
        } else if (chosen.equals("vertex-ai")
                || (chosen.isEmpty() && variable("GOOGLE_GENAI_USE_VERTEXAI").equals("true"))) {
            useVertex();
        } else if (!relay("GOOGLE_GEMINI_BASE_URL", KEYED_HOST, "GEMINI_API_KEY") && chosen.equals("gemini-api-key")) {
            useStoredKey();
        }
        return needs.folders(List.of(folder))
                .settings(AgentNeeds.settingsIn(folder, "policies", "skills", "agents", "commands", "hooks"))
                .references(References.inSettings(settings, folder, run.home()))
                .references(References.importedBy(folder.resolve("GEMINI.md"), run.home()))
                .references(References.file(variable("GEMINI_SYSTEM_MD"), run.home(), run.home()).stream()
                        .toList())
                .caches(List.of(folder.resolve("extensions")))
                .sessions(List.of(folder.resolve("tmp")))
                .telemetry(List.of("play.googleapis.com"))
                .variables(Map.of("GEMINI_SANDBOX", "false"))
                .build();
    }

    private void lendLogin() {
        Path file = folder.resolve("oauth_creds.json");
        if (run.timeout().compareTo(LONGEST_RUN_ON_ONE_TOKEN) > 0) {
            run.warn(
                    "Gemini's sandbox holds a copy of your refresh token, since the run may outlast its token; a timeout of up to 45m keeps it outside");
            needs.settings(List.of(file));
        } else {
            Login.Refresh refresh =
                    new Login.Refresh(List.of("--skip-trust", "-p", "Say OK."), AgentNeeds.https(List.of(SIGN_IN)));
            needs.logins(List.of(new TokenLogin(file, "refresh_token", "access_token", any -> true, refresh)));
        }
    }

    private void useVertex() {
        String host =
                AgentNeeds.vertexHost(variable("GOOGLE_API_KEY").isEmpty() ? variable("GOOGLE_CLOUD_LOCATION") : "");
        if (!relay("GOOGLE_VERTEX_BASE_URL", host, "GOOGLE_API_KEY")) {
            needs.endpoints(AgentNeeds.https(List.of(host, SIGN_IN)))
                    .references(AgentNeeds.googleCredentials(variables, run.home()));
        }
    }

    /** Gemini encrypts a key that was typed into it, and the relay cannot read that. */
    private void useStoredKey() {
        Path file = folder.resolve("gemini-credentials.json");
        if (!Files.exists(file)) {
            throw AgentNeeds.cannotRun(
                    "Gemini has no key, or keeps it in the keyring, which the sandbox cannot reach; set GEMINI_API_KEY in "
                            + folder.resolve(".env"));
        }
        run.warn("Gemini's stored key is in the sandbox; set GEMINI_API_KEY in " + folder.resolve(".env")
                + " to keep it outside");
        needs.settings(List.of(file));
    }

    private boolean relay(String addressVariable, String vendorsHost, String keyVariable) {
        Map<String, String> custom = ModelKeys.headersIn(variable("GEMINI_CLI_CUSTOM_HEADERS"), ",(?=\\s*[^,:]+:)");
        Optional<String> inside = keys.relay(
                ModelKeys.first(variable(addressVariable), "https://" + vendorsHost),
                ModelKeys.inAnyHeader(variable(keyVariable)),
                custom,
                Optional.empty());
        inside.ifPresent(address -> needs.variables(Map.of(addressVariable, address)));
        return inside.isPresent();
    }

    private String variable(String name) {
        return variables.getOrDefault(name, "").strip();
    }
}
