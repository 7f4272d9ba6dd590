package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.cli.CompanyNetwork;
import dev.agentbridge.model.TaskRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real CLIs on a subscription, against mocks of their vendors' hosts behind a company's proxy. */
@Tag(RealAgentFixture.EVERY_RELEASE)
class SubscriptionLoginsIT extends SandboxedAgentsFixture {
    private static final String FIRST = "first-" + "refresh-token";
    private static final Map<String, String> FILES = Map.of(
            "claude",
            ".claude/.credentials.json",
            "codex",
            ".codex/auth.json",
            "opencode",
            ".local/share/opencode/auth.json",
            "gemini",
            ".gemini/oauth_creds.json");

    private CompanyNetwork company;
    private final Queue<Duration> lifetimes = new ConcurrentLinkedQueue<>();
    private final List<String> issued = new CopyOnWriteArrayList<>();

    @BeforeEach
    void mockTheVendors() throws Exception {
        forgetScriptedKeys();
        machine.environment.remove("OPENCODE_DISABLE_DEFAULT_PLUGINS");
        company = new CompanyNetwork(machine);
        company.enterInto(machine.environment);
        for (String address : List.of(
                "https://platform.claude.com/v1/oauth/token",
                "https://auth.openai.com/oauth/token",
                "https://oauth2.googleapis.com/token")) {
            company.host(address, request -> refreshed());
        }
        company.host(
                "https://oauth2.googleapis.com/tokeninfo",
                request -> CompanyNetwork.Reply.of(200, "{\"expires_in\":3600,\"scope\":\"all\"}"));
        company.model("https://api.anthropic.com/v1/messages", model.address());

        company.model("https://gateway.example.org/v1/responses", model.address());
        write(
                ".codex/config.toml",
                QUIET_CODEX
                        + "model_provider = 'own'\nmodel_providers.own = {name = 'own', base_url = 'https://gateway.example.org/v1', requires_openai_auth = true}");
        write(".config/opencode/opencode.json", "{\"model\":\"openai/gpt-5.5\",\"lsp\":false,\"formatter\":false}");
        write(
                ".gemini/settings.json",
                "{\"security\":{\"auth\":{\"selectedType\":\"oauth-personal\"}},\"privacy\":{\"usageStatisticsEnabled\":false}}");
    }

    @AfterEach
    void stopTheVendors() throws IOException {
        company.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"claude-2.1.358", "codex-0.163.0", "codex-0.177.3"})
    void theLoginIsRefreshedBeforehandAndATaskNeitherReadsNorChangesItsRefreshToken(String pinned) throws Exception {
        Path login = signIn(pinned, Duration.ofMinutes(20));
        String command =
                "grep -rlas 'refresh-[t]oken' ~ /proc/[0-9]*/environ > found.txt; cp %s copy.txt; sed -i 's/agent-bridge/junk/' %1$s; sleep 1"
                        .formatted(login);

        JsonNode task =
                run(Script.start().run(command).answer("Done."), 0, "delegate", "--accept", "secret", "Anything");

        Path worktree = Path.of(task.path("worktree").asText());
        assertThat(task.path("warnings")).isEmpty();
        assertThat(issued).hasSize(1);
        assertThat(worktree.resolve("found.txt")).isEmptyFile();
        assertThat(worktree.resolve("copy.txt")).content().contains(issued.get(0));
        assertThat(login)
                .content()
                .contains("next-refresh-token", issued.get(0))
                .doesNotContain(FIRST, "junk");
        assertThat(company.requests)
                .filteredOn(request -> request.address().matches(".*/(messages|responses).*")
                        && request.method().equals("POST"))
                .isNotEmpty()
                .allSatisfy(
                        request -> assertThat(request.header("Authorization")).isEqualTo("Bearer " + issued.get(0)));
    }

    /** The scripted model does not speak these vendors' protocols, so a task gets as far as its first request. */
    @ParameterizedTest
    @CsvSource({
        "gemini-0.72.0, https://cloudcode-pa.googleapis.com",
        "opencode-1.19.5, https://chatgpt.com/backend-api/codex/responses"
    })
    void theOthersAreRefreshedBeforehandToo(String pinned, String address) throws Exception {
        Path login = signIn(pinned, Duration.ofMinutes(20));
        company.host(address, request -> CompanyNetwork.Reply.of(400, "{}"));

        machine.runHere("delegate", "Anything");

        assertThat(issued).hasSize(1);
        assertThat(login).content().contains(issued.get(0));
        assertThat(company.requestsTo(address))
                .isNotEmpty()
                .allSatisfy(
                        request -> assertThat(request.header("Authorization")).isEqualTo("Bearer " + issued.get(0)));
    }

    @Test
    void fourTasksRunSideBySideOnOneNearlyExpiredLogin() throws Exception {
        signIn("claude-2.1.358", Duration.ofMinutes(2));
        CountDownLatch together = new CountDownLatch(4);
        company.host("https://api.anthropic.com/meet", request -> {
            together.countDown();
            return CompanyNetwork.Reply.of(200, Boolean.toString(together.await(2, TimeUnit.MINUTES)));
        });
        IntStream.range(0, 4)
                .forEach(i -> model.playBeside(
                        request -> request.contains("job-" + i),
                        Script.start()
                                .run("curl -s https://api.anthropic.com/meet > met.txt")
                                .answer("Met.")));

        try (AgentBridge bridge = machine.bridge().open()) {
            List<TaskHandle> tasks = IntStream.range(0, 4)
                    .mapToObj(i -> bridge.tasks()
                            .submit(TaskRequest.builder("job-" + i)
                                    .workspace(machine.project)
                                    .build()))
                    .toList();
            for (TaskHandle task : tasks) {
                assertThat(task.await().worktree().orElseThrow().resolve("met.txt"))
                        .hasContent("true");
            }
        }
        assertThat(issued).hasSize(1);
    }

    @Test
    void aTokenThatRunsOutDuringTheTaskIsRefreshedAgain() throws Exception {
        Path login = signIn("claude-2.1.358", Duration.ZERO);
        lifetimes.add(Duration.ofMinutes(10).plusSeconds(8));

        run(
                Script.start()
                        .run("cp %s /tmp/first; while cmp -s %1$s /tmp/first; do sleep 0.2; done".formatted(login))
                        .answer("Done."),
                0,
                "delegate",
                "Anything");

        assertThat(issued).hasSize(2);
        assertThat(login).content().contains(issued.get(1));
    }

    @Test
    void aRefreshThatFailsLeavesTheLoginAsItWasAndSaysSo() throws Exception {
        Path login = signIn("claude-2.1.358", Duration.ofMinutes(20));
        String before = Files.readString(login);
        company.host(
                "https://platform.claude.com/v1/oauth/token",
                request -> CompanyNetwork.Reply.of(400, "{\"error\":\"invalid_grant\"}"));

        JsonNode task = run(Script.start(), 0, "delegate", "Anything");

        assertThat(task.path("warnings"))
                .singleElement()
                .asString()
                .contains("could not be refreshed", "sign in again");
        assertThat(login).hasContent(before);
    }

    private Path signIn(String pinned, Duration left) throws IOException {
        use(pinned);
        String agent = pinned.substring(0, pinned.indexOf('-'));
        String text = switch (agent) {
            case "claude" ->
                "{'claudeAiOauth':{'accessToken':'%s','refreshToken':'%s','expiresAt':%d,'scopes':['user:inference']}}";
            case "codex" ->
                "{'auth_mode':'chatgpt','tokens':{'id_token':'%s','access_token':'%1$s','refresh_token':'%2$s','account_id':'one'},'last_refresh':'2020-01-01T00:00:00Z'}";
            case "opencode" ->
                "{'openai':{'type':'oauth','access':'%s','refresh':'%s','expires':%d},'unused':{'type':'oauth','access':'a','refresh':'old-refresh-token','expires':1}}";
            default -> "{'access_token':'%s','refresh_token':'%s','expiry_date':%d,'token_type':'Bearer'}";
        };
        return write(
                FILES.get(agent),
                text.formatted(token(left), FIRST, Instant.now().plus(left).toEpochMilli())
                        .replace('\'', '"'));
    }

    private CompanyNetwork.Reply refreshed() {
        Duration life = requireNonNullElse(lifetimes.poll(), Duration.ofHours(1));
        String token = token(life);
        issued.add(token);
        return CompanyNetwork.Reply.of(
                200,
                "{'access_token':'%s','id_token':'%1$s','refresh_token':'next-refresh-token','expires_in':%2$d,'scope':'user:inference'}"
                        .formatted(token, life.toSeconds())
                        .replace('\'', '"'));
    }

    private static String token(Duration life) {
        return Stream.of(
                        "{\"alg\":\"none\"}",
                        "{\"sub\":\"one\",\"exp\":" + Instant.now().plus(life).getEpochSecond() + "}",
                        "unsigned")
                .map(part -> Base64.getUrlEncoder().withoutPadding().encodeToString(part.getBytes(UTF_8)))
                .collect(joining("."));
    }
}
