package dev.agentbridge.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.agents.acp.AcpAdapter;
import dev.agentbridge.agents.claude.ClaudeAdapter;
import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.gemini.GeminiAdapter;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.SandboxNeeds;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the adapters lend to a sandbox, and the set-ups that they refuse to run there. */
class SandboxNeedsTest {
    private static final String CLAUDE_LOGIN =
            "{'claudeAiOauth':{'refreshToken':'r1','accessToken':'a1','expiresAt':3600000,'scopes':'mine'},'mcpOAuth':{'refreshToken':'m'}}";

    @TempDir
    Path scratch;

    @Test
    void onlyRefreshedTokensComeBackFromALogin() {
        Login login = needs(new ClaudeAdapter()).logins().get(0);
        String owners = json(CLAUDE_LOGIN);
        String lent = login.lend(owners);

        assertThat(lent).contains("r1").doesNotContain("mcpOAuth");
        assertThat(login.refreshDue(owners)).contains(Instant.ofEpochSecond(3000));
        assertThat(login.takeBack(owners, lent.replace("r1", "r2").replace("mine", "theirs")))
                .contains(owners.replace("r1", "r2"));
        assertThat(List.of(lent, "", "[", "{}", lent.replace("r1", "")))
                .allSatisfy(copy -> assertThat(login.takeBack(owners, copy)).isEmpty());
    }

    @Test
    void anotherAccountsTokensDoNotComeBack() {
        Login login = needs(new CodexAdapter()).logins().get(0);
        String owners = json("{'tokens':{'refresh_token':'r1','access_token':'a1','account_id':'mine'}}");

        assertThat(login.takeBack(owners, owners.replace("r1", "r2"))).isPresent();
        assertThat(login.takeBack(owners, owners.replace("r1", "r2").replace("mine", "theirs")))
                .isEmpty();
    }

    @Test
    void aKeyringLoginIsRefused() throws IOException {
        write(".codex/config.toml", "cli_auth_credentials_store = 'keyring'");

        assertThatThrownBy(() -> needs(new CodexAdapter())).hasMessageContaining("keyring");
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
