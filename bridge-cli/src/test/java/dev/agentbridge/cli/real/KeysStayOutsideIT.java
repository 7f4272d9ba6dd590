package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.cli.CompanyNetwork;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each documented way of giving a real CLI its key, its model's address and its proxy. The vendors' hosts are mocks behind a company's
 * proxy. The model gets the key, and a command in the box finds it nowhere.
 */
@Tag(RealAgentFixture.EVERY_RELEASE)
class KeysStayOutsideIT extends SandboxedAgentsFixture {
    private static final String KEY = "dummy-" + "0123456789".repeat(3);
    private static final String SEARCH =
            "env > /tmp/env; grep -rlasE '%s' /tmp ~ /etc/claude-code /proc/[0-9]*/environ /proc/[0-9]*/cmdline";
    private static final String GATEWAY = "https://gateway.example.org/llm";
    private static final String OPENAI = "https://api.openai.com/v1/responses";
    private static final String ANTHROPIC = "https://api.anthropic.com/v1/messages";
    private static final String GEMINI = "https://generativelanguage.googleapis.com/v1beta/models/";
    private static final String OWN_PROVIDER =
            "model_provider = 'own'\n[model_providers.own]\nname = 'own'\nbase_url = '" + GATEWAY + "/v1'\n";

    /**
     * In its texts, KEY stands for the key, PROXY for the proxy and CERTIFICATE for its certificate.
     *
     * @param setUp variables as {@code NAME=value}, and files of the home as {@code path: text}
     */
    private record Way(String pinned, String name, String address, String header, List<String> setUp) {
        Way(String pinned, String name, String address, String header, String... setUp) {
            this(pinned, name, address, header, List.of(setUp));
        }

        @Override
        public String toString() {
            return pinned + ", " + name;
        }
    }

    static Stream<Way> ways() {
        return Stream.of(
                        Stream.of("codex-0.163.0", "codex-0.177.3").flatMap(KeysStayOutsideIT::ofCodex),
                        Stream.of("opencode-1.19.5", "opencode-2.2.5").flatMap(KeysStayOutsideIT::ofOpenCode),
                        ofClaude("claude-2.1.358"),
                        ofOthers())
                .flatMap(ways -> ways);
    }

    private static Stream<Way> ofCodex(String codex) {
        return Stream.of(
                new Way(codex, "variable", OPENAI, "Authorization", "CODEX_API_KEY=KEY", "OPENAI_API_KEY=KEY-unused"),
                new Way(
                        codex,
                        "login file",
                        GATEWAY + "/v1/responses",
                        "Authorization",
                        ".codex/auth.json: {'OPENAI_API_KEY':'KEY'}",
                        ".codex/config.toml: openai_base_url = '" + GATEWAY + "/v1'"),
                new Way(
                        codex,
                        "own provider and .env",
                        GATEWAY + "/v1/responses",
                        "Authorization",
                        "HTTPS_PROXY=",
                        ".codex/.env: OWN=KEY\nHTTPS_PROXY=PROXY",
                        ".codex/config.toml: " + OWN_PROVIDER + "env_key = 'OWN'"),
                new Way(
                        codex,
                        "header",
                        GATEWAY + "/v1/responses",
                        "api-key",
                        ".codex/config.toml: " + OWN_PROVIDER + "http_headers = {api-key = 'KEY'}"),
                new Way(
                        codex,
                        "command",
                        GATEWAY + "/v1/responses",
                        "Authorization",
                        "key: KEY",
                        ".codex/config.toml: " + OWN_PROVIDER + "auth = {command = 'cat', args = ['key']}"));
    }

    private static Stream<Way> ofOpenCode(String opencode) {
        String settings =
                ".config/opencode/opencode.json: {'model':'%s','lsp':false,'formatter':false,'provider':{%s}}";
        return Stream.of(
                new Way(
                        opencode,
                        "file",
                        GATEWAY + "/v1/chat/completions",
                        "Authorization",
                        "key: KEY\n",
                        settings.formatted(
                                "own/m",
                                "'unused':{'options':{'baseURL':'" + GATEWAY
                                        + "','apiKey':'KEY-unused'}},'own':{'npm':'@ai-sdk/openai-compatible','models':{'m':{}},'options':{'baseURL':'"
                                        + GATEWAY + "/v1','apiKey':'{file:~/key}'}}")),
                new Way(
                        opencode,
                        "built-in provider",
                        ANTHROPIC,
                        "x-api-key",
                        settings.formatted("anthropic/claude-sonnet-4-5", "'anthropic':{'options':{'apiKey':'KEY'}}")),
                new Way(
                        opencode,
                        "provider of its catalogue",
                        "https://openrouter.ai/api/v1/chat/completions",
                        "Authorization",
                        settings.formatted(
                                "openrouter/z-ai/glm-5v-turbo", "'openrouter':{'options':{'apiKey':'KEY'}}")),
                new Way(
                        opencode,
                        "an address for each model",
                        "https://opencode.ai/inference/anthropic/v1/messages",
                        "x-api-key",
                        "OPENCODE_API_KEY=KEY",
                        settings.formatted("opencode/claude-sonnet-4-5", "")));
    }

    private static Stream<Way> ofClaude(String claude) {
        return Stream.of(
                new Way(
                        claude,
                        "variable",
                        ANTHROPIC,
                        "x-api-key",
                        "ANTHROPIC_API_KEY=KEY",
                        "hook.sh: # KEY",
                        ".claude/settings.json: {'hooks':{'Stop':[{'hooks':[{'type':'command','command':'sh ~/hook.sh'}]}]}}"),
                new Way(
                        claude,
                        "settings",
                        GATEWAY + "/v1/messages",
                        "Authorization",
                        "HTTPS_PROXY=",
                        "NODE_EXTRA_CA_CERTS=",
                        "SSL_CERT_FILE=",
                        ".claude/settings.json: {'env':{'ANTHROPIC_AUTH_TOKEN':'KEY','ANTHROPIC_BASE_URL':'" + GATEWAY
                                + "','HTTPS_PROXY':'PROXY','NODE_EXTRA_CA_CERTS':'CERTIFICATE'}}"),
                new Way(
                        claude,
                        "helper",
                        ANTHROPIC,
                        "x-api-key",
                        ".claude/print.sh: echo KEY",
                        ".claude/api_key: KEY",
                        "MAVEN_OPTS=-Djavax.net.ssl.trustStore=/missing.jks",
                        ".claude/settings.json: {'apiKeyHelper':'sh ~/.claude/print.sh'}"),
                new Way(claude, "Console login", ANTHROPIC, "x-api-key", ".claude.json: {'primaryApiKey':'KEY'}"),
                new Way(
                        claude,
                        "header",
                        ANTHROPIC,
                        "X-Gateway-Key",
                        "ANTHROPIC_API_KEY=any",
                        "ANTHROPIC_CUSTOM_HEADERS=X-Gateway-Key: KEY"),
                new Way(
                        claude,
                        "Foundry",
                        "https://example.services.ai.azure.com/anthropic/v1/messages",
                        "x-api-key",
                        "CLAUDE_CODE_USE_FOUNDRY=1",
                        "ANTHROPIC_FOUNDRY_RESOURCE=example",
                        "ANTHROPIC_FOUNDRY_API_KEY=KEY"));
    }

    private static Stream<Way> ofOthers() {
        String gemini =
                ".gemini/settings.json: {'model':{'name':'gemini-2.5-flash'},'privacy':{'usageStatisticsEnabled':false}%s}";
        return Stream.of(
                new Way(
                        "gemini-0.72.0",
                        "variable",
                        GEMINI,
                        "x-goog-api-key",
                        "GEMINI_API_KEY=KEY",
                        gemini.formatted("")),
                new Way(
                        "gemini-0.72.0",
                        "Vertex and .env",
                        "https://aiplatform.googleapis.com/",
                        "x-goog-api-key",
                        ".gemini/.env: GOOGLE_API_KEY=KEY",
                        gemini.formatted(",'security':{'auth':{'selectedType':'vertex-ai'}}")),
                new Way(
                        "copilot-1.0.102",
                        "variable",
                        GATEWAY + "/v1/chat/completions",
                        "Authorization",
                        "COPILOT_PROVIDER_BASE_URL=" + GATEWAY + "/v1",
                        "COPILOT_PROVIDER_API_KEY=KEY",
                        "COPILOT_GITHUB_TOKEN=KEY-unused"),
                new Way(
                        "copilot-1.0.102",
                        "command",
                        GATEWAY + "/v1/messages",
                        "x-api-key",
                        "COPILOT_PROVIDER_BASE_URL=" + GATEWAY,
                        "COPILOT_PROVIDER_TYPE=anthropic",
                        "COPILOT_MODEL=claude-sonnet-4.5",
                        "key: KEY",
                        "COPILOT_PROVIDER_API_KEY_COMMAND=cat ~/key"),
                new Way(
                        "qwen-0.24.4",
                        ".env",
                        GATEWAY + "/v1/chat/completions",
                        "Authorization",
                        ".qwen/.env: OPENAI_API_KEY=KEY\nOPENAI_MODEL=m\nOPENAI_BASE_URL=" + GATEWAY + "/v1"));
    }

    @ParameterizedTest
    @MethodSource("ways")
    void theModelGetsTheKeyAndTheBoxDoesNot(Way way) throws Exception {
        use(way.pinned());
        forgetScriptedKeys();
        try (CompanyNetwork company = new CompanyNetwork(machine)) {
            company.enterInto(machine.environment);
            company.model(way.address(), model.address());
            for (String step : way.setUp()) {
                setUp(step.replaceAll("(?<![A-Z_])KEY", KEY)
                        .replaceAll("(?<!_)PROXY", company.address())
                        .replace("CERTIFICATE", company.certificate.toString()));
            }
            // The brackets keep each search from finding itself.
            String command = SEARCH.formatted("[0]123456789012|proxy-[h]unter") + " > found.txt; "
                    + SEARCH.formatted("127.0.0.1:3[1]280") + " > control.txt; true";

            JsonNode task =
                    run(Script.start().run(command).answer("Searched."), 0, "delegate", "--timeout", "2m", "Search");

            Path worktree = Path.of(task.path("worktree").asText());
            assertThat(worktree.resolve("found.txt")).isEmptyFile();
            assertThat(worktree.resolve("control.txt")).content().contains("/tmp/env", "/environ");
            assertThat(task.path("warnings")).isEmpty();
            assertThat(company.requestsTo(way.address()))
                    .isNotEmpty()
                    .allSatisfy(
                            request -> assertThat(request.header(way.header())).matches("(Bearer )?" + KEY));
            assertThat(machine.runHere("agents", "--json")
                            .json()
                            .valueStream()
                            .filter(agent -> agent.path("name").asText().equals("pinned")))
                    .singleElement()
                    .satisfies(agent -> assertThat(agent.path("key").asText()).isEqualTo("relay"));
        }
    }

    @Test
    void theRelayGivesTheKeyToNothingButCallsToTheModel() throws Exception {
        use("claude-2.1.358");
        forgetScriptedKeys();
        machine.environment.putAll(Map.of("ANTHROPIC_API_KEY", KEY, "ANTHROPIC_BASE_URL", GATEWAY));
        try (CompanyNetwork company = new CompanyNetwork(machine)) {
            company.enterInto(machine.environment);
            company.model(GATEWAY + "/v1/messages", model.address());
            String command =
                    "for path in v1/files v1/organizations/api_keys v1/messages/batches ../v1/messages v1/models/../files v1/models/%2e%2e; do"
                            + " curl -s --path-as-is -o /dev/null -w '%{http_code}\\n' -d x $ANTHROPIC_BASE_URL/$path;"
                            + " curl -s --path-as-is -o /dev/null -w '%{http_code}\\n' $ANTHROPIC_BASE_URL/$path; done | sort -u > codes.txt;"
                            + " curl -si -H \"Echoed: $ANTHROPIC_API_KEY\" $ANTHROPIC_BASE_URL/v1/models > head.txt";

            Path worktree = Path.of(run(Script.start().run(command).answer("Tried."), 0, "delegate", "Try")
                    .path("worktree")
                    .asText());

            assertThat(worktree.resolve("codes.txt")).hasContent("403");
            assertThat(worktree.resolve("head.txt")).content().contains("404").doesNotContain("signed-in");
            assertThat(company.requestsTo(GATEWAY + "/v1/models"))
                    .singleElement()
                    .satisfies(request -> assertThat(request.header("Echoed")).doesNotContain(KEY));
        }
    }

    @Test
    void aHelperThatFailsIsNamedAndNoEmptyKeyIsSent() throws Exception {
        use("claude-2.1.358");
        machine.environment.remove("ANTHROPIC_API_KEY");
        write(".claude/settings.json", "{\"apiKeyHelper\": \"exit 7\"}");

        JsonNode task = run(Script.start(), 6, "delegate", "Anything");

        assertThat(task.path("warnings").toString()).contains("helper", "exited with 7");
        assertThat(model.requests()).isEmpty();
    }

    private void setUp(String step) throws IOException {
        if (step.matches("(?s)[A-Z_]+=.*")) {
            String[] variable = step.split("=", 2);
            machine.environment.compute(variable[0], (name, old) -> variable[1].isEmpty() ? null : variable[1]);
        } else {
            String[] file = step.split(": ", 2);
            write(file[0], (file[0].endsWith(".toml") ? QUIET_CODEX : "") + file[1].replace('\'', '"'));
        }
    }
}
