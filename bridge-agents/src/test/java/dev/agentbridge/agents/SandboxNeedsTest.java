package dev.agentbridge.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.agents.acp.AcpAdapter;
import dev.agentbridge.agents.claude.ClaudeAdapter;
import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.copilot.CopilotAdapter;
import dev.agentbridge.agents.gemini.GeminiAdapter;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.SandboxNeeds;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the adapters lend to a sandbox, and the set-ups that they refuse to run there. */
class SandboxNeedsTest {
    private static final String CLAUDE_LOGIN =
            "{'claudeAiOauth':{'refreshToken':'r1','accessToken':'a1','expiresAt':3600000,'scopes':'mine'},'mcpOAuth':{'refreshToken':'m'}}";

    @TempDir
    Path scratch;

    @Test
    void aTaskIsLentNoRefreshTokenAndOnlyAFreshOneComesBackFromARefresh() {
        Login login = needs(new ClaudeAdapter()).logins().get(0);
        String owners = json(CLAUDE_LOGIN);
        String expired = login.expire(owners);

        assertThat(login.lend(owners)).contains("a1").doesNotContain("r1", "mcpOAuth");
        assertThat(login.expiry(owners)).contains(Instant.ofEpochSecond(3600));
        assertThat(login.takeBack(owners, expired.replace("r1", "r2").replace(":1,", ":99999999999999,")))
                .contains(owners.replace("r1", "r2").replace("3600000", "99999999999999"));
        assertThat(List.of(expired, "", "[", "{}"))
                .allSatisfy(copy -> assertThat(login.takeBack(owners, copy)).isEmpty());
    }

    @Test
    void aLoginThatTheRunDoesNotUseIsNotLent() throws IOException {
        write(".claude/.credentials.json", CLAUDE_LOGIN);
        write(".claude/settings.json", "{'env':{'ANTHROPIC_API_KEY':'own'}}");
        write(".codex/auth.json", "{'tokens':{'refresh_token':'r1','access_token':'a1'}}");
        write(
                ".codex/config.toml",
                "model_provider = 'own'\n[model_providers.own]\nbase_url = 'http://localhost:1234/v1'");

        assertThat(needs(new ClaudeAdapter()).logins()).isEmpty();
        assertThat(needs(new CodexAdapter()).logins()).isEmpty();
    }

    @Test
    void aShortKeyIsTakenOutOnlyWhereItIsAKey() {
        SandboxNeeds needs =
                SandboxNeeds.builder().withheld(List.of("ollama", " ")).build();

        assertThat(needs.withoutKeys(json("{'ollama':{'apiKey': 'ollama','token':'ollama2'}} MY_KEY=ollama")))
                .isEqualTo(json(
                        "{'ollama':{'apiKey': '%s','token':'ollama2'}} MY_KEY=%1$s".formatted(KeyRelay.PLACEHOLDER)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            claude  | CLAUDE_CODE_USE_VERTEX=1 CLOUD_ML_REGION=europe-west1                | europe-west1-aiplatform.googleapis.com
            claude  | CLAUDE_CODE_USE_VERTEX=1 VERTEX_REGION_CLAUDE_HAIKU=asia-east1       | asia-east1-aiplatform.googleapis.com
            claude  | CLAUDE_CODE_USE_VERTEX=1 CLOUD_ML_REGION=eu                          | aiplatform.eu.rep.googleapis.com
            claude  | CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-west-3                       | bedrock-runtime.eu-west-3.amazonaws.com
            claude  | CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_FOUNDRY_RESOURCE=example         | example.services.ai.azure.com
            gemini  | GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_CLOUD_LOCATION=us-central1     | us-central1-aiplatform.googleapis.com
            copilot | COPILOT_GITHUB_TOKEN=own GH_HOST=example.ghe.com                     | copilot-api.example.ghe.com
            """)
    void theModelsHostFollowsTheOwnersVariables(String type, String variables, String host) {
        AgentAdapter adapter = Map.of(
                        "claude", new ClaudeAdapter(), "gemini", new GeminiAdapter(), "copilot", new CopilotAdapter())
                .get(type);
        Map<String, String> environment = Stream.of(variables.split(" ", -1))
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));

        assertThat(adapter.sandboxNeeds(SampleRun.builder(adapter, scratch)
                                .environment(environment)
                                .offline()
                                .build())
                        .endpoints())
                .extracting(URI::getHost)
                .contains(host);
    }

    @Test
    void aKeyringLoginIsRefused() throws IOException {
        write(".codex/config.toml", "cli_auth_credentials_store = 'keyring'");

        assertThatThrownBy(() -> needs(new CodexAdapter())).hasMessageContaining("keyring");
        assertThatThrownBy(() -> needs(new CopilotAdapter()))
                .hasMessageContainingAll("keyring or gh", "COPILOT_GITHUB_TOKEN");
        write(".gemini/settings.json", "{'security':{'auth':{'selectedType':'gemini-api-key'}}}");
        assertThatThrownBy(() -> needs(new GeminiAdapter())).hasMessageContainingAll("keyring", "GEMINI_API_KEY");
    }

    @Test
    void aDenyInsideTheRepositoryIsNotDropped() throws IOException {
        write(".claude/settings.json", "{'sandbox':{'enabled':true,'filesystem':{'denyRead':['./.env']}}}");

        assertThatThrownBy(() -> needs(new ClaudeAdapter())).hasMessageContaining("./.env");
    }

    @Test
    void anAcpAgentNeedsItsSettingsNamedAndIsLentNoRefreshToken() throws IOException {
        AcpAdapter adapter = new AcpAdapter();
        SampleRun named = SampleRun.builder(adapter, scratch)
                .profile(Profile.of("other", "acp").with("sandbox_settings", List.of("~/.other")))
                .offline()
                .build();
        write(".other/settings.json", "{}");

        assertThatThrownBy(() -> needs(adapter)).hasMessageContaining("sandbox_settings");
        assertThat(adapter.sandboxNeeds(named).settings()).contains(scratch.resolve("home/.other"));
        write(".other/oauth_creds.json", "{'refresh_token':'r'}");
        assertThatThrownBy(() -> adapter.sandboxNeeds(named)).hasMessageContaining("oauth_creds.json");
    }

    @ParameterizedTest
    @ValueSource(strings = {".gemini/.env", ".env"})
    void geminiGetsItsOwnVariablesFromTheOwnersFileAndNoneFromARepositorys(String file) throws IOException {
        write(file, """
                # GOOGLE_API_KEY=old
                export GEMINI_API_KEY = 'a#b' # mine
                GOOGLE_GEMINI_BASE_URL=https://models.example.org # near
                GEMINI_MODEL=from-file
                GEMINI_CLI_TRUST_WORKSPACE=true
                OTHER_TOKEN=unrelated
                """);
        SampleRun run = SampleRun.builder(new GeminiAdapter(), scratch)
                .environment(Map.of("GEMINI_MODEL", "set"))
                .offline()
                .build();

        assertThat(new GeminiAdapter().launch(run).variables())
                .isEqualTo(Map.of(
                        "GEMINI_API_KEY", "a#b",
                        "GOOGLE_GEMINI_BASE_URL", "https://models.example.org",
                        "GEMINI_CLI_TRUST_WORKSPACE", "false",
                        "GOOGLE_API_KEY", "",
                        "GOOGLE_CLOUD_PROJECT", "",
                        "GOOGLE_CLOUD_LOCATION", ""));
        assertThat(new GeminiAdapter().sandboxNeeds(run).endpoints())
                .containsExactly(URI.create("https://models.example.org"));
    }

    private SandboxNeeds needs(AgentAdapter adapter) {
        return adapter.sandboxNeeds(
                SampleRun.builder(adapter, scratch).offline().build());
    }

    private void write(String inHome, String content) throws IOException {
        Path file = scratch.resolve("home").resolve(inHome);
        Files.createDirectories(file.getParent());
        Files.writeString(file, json(content));
    }

    private static String json(String text) {
        return text.replace('\'', '"');
    }
}
