package dev.agentbridge.agents.codex;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.testing.TestLinks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CodexAdapterTest {
    private final CodexAdapter adapter = new CodexAdapter();
    private SampleRun run;

    @BeforeEach
    void makeRun(@TempDir Path directory) throws IOException {
        run = SampleRun.builder(adapter, directory.toRealPath()).offline().build();
        Files.createDirectories(run.directory());
        Files.createDirectories(run.home().resolve(".m2/repository/org"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRunThatMustAskCannotWriteToTmp(boolean mustAsk) {
        assertThat(adapter.launch(run.toBuilder().mustAsk(mustAsk).build())
                        .arguments()
                        .contains("sandbox_workspace_write.exclude_slash_tmp=true"))
                .isEqualTo(mustAsk);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/bin/bash: line 1: HOME/.m2/x y: Read-only file system",
                "touch: cannot touch 'HOME/.m2/x': Read-only file system",
                "mkdir: cannot create directory ‘HOME/.m2/a/b’: Read-only file system",
                "java.io.FileNotFoundException: HOME/.m2/repository/org/a.lock (Read-only file system)",
                "Error: EROFS: read-only file system, open 'HOME/.m2/x'",
                "touch: HOME/.m2/x: Operation not permitted",
                "java.io.FileNotFoundException: HOME/.m2/x (Access is denied)",
                "Set-Content : Access to the path 'HOME/.m2/x' is denied.",
                "[ERROR] Could not create local repository at HOME/.m2/repository -> [Help 1]"
            })
    void aRefusedWriteSuggestsTheToolsWholeFolder(String line) {
        List<Refusal> refusals = new SandboxDenialDetector(true, true)
                .refusalsIn(
                        "build",
                        "working...\n" + line.replace("HOME", run.home().toString()) + "\n");

        assertThat(adapter.offer(run, refusals))
                .extracting(option -> option.grant().toString(), GrantOption::isSuggested)
                .containsExactly(
                        tuple("dir:" + run.home().resolve(".m2"), true), tuple("dir:", false), tuple("network", false));
    }

    @Test
    void aConnectionErrorIsNoRefusalOnceTheNetworkIsOpen() {
        String output = "curl: (6) Could not resolve host: example.com";
        assertThat(new SandboxConfig(run).denialDetector().refusalsIn("curl", output))
                .hasSize(1);

        run = run.toBuilder().profile(run.profile().with("network", true)).build();
        assertThat(new SandboxConfig(run).denialDetector().refusalsIn("curl", output))
                .isEmpty();
    }

    @Test
    void aReadOnlySandboxOffersNothingAndTakesNoGrant() {
        run = run.toBuilder()
                .profile(run.profile().with("sandbox", "read-only"))
                .build();
        assertThat(adapter.offer(run, List.of(Refusal.of(Refusal.EDIT, "a.txt"))))
                .isEmpty();

        run = run.toBuilder().grants(List.of(Grant.parse("network"))).build();
        assertThatThrownBy(() -> adapter.launch(run)).hasMessageContaining("read-only sandbox");
    }

    @Test
    void instructionsAreNeverReadThroughALinkOutOfTheRepository() throws IOException {
        TestLinks.create(
                run.directory().resolve("AGENTS.md"),
                Files.writeString(run.home().resolve("diary"), "private"));

        assertThat(adapter.launch(run).input()).contains(run.prompt());
    }

    @Test
    void theSessionFileGivesThisRunsRefusalsAndUsageOnly() throws IOException {
        String call = """
                {'timestamp':'WHEN','type':'response_item','payload':{'type':'custom_tool_call','call_id':'c','input':'await tools.exec_command({cmd: \\'touch /x/NAME\\'})'}}
                {'timestamp':'WHEN','type':'response_item','payload':{'type':'custom_tool_call_output','call_id':'c','output':[{'text':'touch: /x/NAME: Read-only file system'}]}}
                {'timestamp':'WHEN','type':'event_msg','payload':{'info':{'total_token_usage':{'input_tokens':TOKENS,'output_tokens':1}}}}
                """;
        String rollout = call.replace("WHEN", "2026-01-01T00:00:00.000Z")
                        .replace("NAME", "old")
                        .replace("TOKENS", "100")
                + call.replace("WHEN", "2026-01-03T00:00:00.000Z")
                        .replace("NAME", "new")
                        .replace("TOKENS", "350");
        Files.writeString(
                Files.createDirectories(run.home().resolve(".codex/sessions/2026/01/01"))
                        .resolve("rollout-x-thread1.jsonl"),
                rollout.replace('\'', '"'));
        run = run.toBuilder().startedAt(Instant.parse("2026-01-02T00:00:00Z")).build();

        AgentResult reviewed = adapter.review(
                run, AgentResult.builder().conversationId("thread1").build());

        assertThat(reviewed.refusals())
                .extracting(Refusal::target, Refusal::resources)
                .containsExactly(tuple("touch /x/new", List.of("/x/new")));
        assertThat(reviewed.usage().inputTokens()).isEqualTo(250);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '~',
            value = {
                "cd sub && git add -A && git -c user.name=A commit -m \"a; b\" 2>&1#true",
                "git commit -m 'a' && make install#false",
                "git add . > /etc/log#false",
                "git commit-tree HEAD#false",
                "git status#false",
                "echo 'git commit'#false"
            })
    void onlyACommandThatDoesNothingElseIsACommit(String command, boolean expected) {
        assertThat(CommitCommands.onlyCommits(command)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "default_permissions = \"\"\"\ncareful\"\"\"",
                "env = {\n  A = '} #', # a note\n  B = [1,\n 2],\n}\ndefault_permissions = 'careful'",
                "\uFEFFdefault_permissions = 'careful'\r\n[other]\r\ndefault_permissions = ':workspace'"
            })
    void aPermissionProfileIsReadAsCodexReadsIt(String settings) throws IOException {
        Files.writeString(Files.createDirectories(run.home().resolve(".codex")).resolve("config.toml"), settings);

        assertThat(adapter.launch(run).arguments()).contains("default_permissions=\"careful\"");
    }

    @Test
    void settingsThatCannotBeReadRefuseTheRun() throws IOException {
        Files.writeString(
                Files.createDirectories(run.home().resolve(".codex")).resolve("config.toml"),
                "model = 'm'\ndefault_permissions = careful");

        assertThatThrownBy(() -> adapter.launch(run)).hasMessageContainingAll("config.toml", "line 2");
    }

    @Test
    void aPermissionProfileIsFoundInTheSettingsThatArgsChoose() throws IOException {
        Files.writeString(
                Files.createDirectories(run.home().resolve(".codex")).resolve("work.config.toml"),
                "default_permissions = \"careful\"");
        assertThat(adapter.launch(run).arguments()).contains("--sandbox");

        run = run.toBuilder()
                .profile(run.profile().with("args", List.of("--profile", "work")))
                .build();
        assertThat(adapter.launch(run).arguments())
                .contains("default_permissions=\"careful\"")
                .doesNotContain("--sandbox");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'method':'turn/completed','params':{'turn':{'status':'paused'}}}",
                "{'method':'turn/completed','params':{'turn':{'status':'completed','error':{'message':'No.'}}}}",
                "{'method':'thread/closed','params':{}}"
            })
    void anEndingThatIsNotUnderstoodIsAFailure(String ending) {
        OutputParser dialogue = converse(
                new RecordingChannel(),
                "{'method':'item/completed','params':{'item':{'type':'agentMessage','text':'Done.'}}}",
                ending);

        assertThat(dialogue.isOver()).isTrue();
        assertThat(dialogue.result().failure().map(Failure::cause)).contains(Failure.Cause.AGENT_ERROR);
    }

    @Test
    void theKeyIsNotHandedToAServerThatWouldStoreIt() {
        run = run.toBuilder().environment(Map.of("CODEX_API_KEY", "dummy-key")).build();
        RecordingChannel channel = new RecordingChannel();

        OutputParser dialogue = converse(
                channel, "{'id':1,'result':{}}", "{'id':2,'result':{'config':{'cli_auth_credentials_store':'file'}}}");

        assertThat(dialogue.result().failure().map(Failure::cause)).contains(Failure.Cause.AUTH);
        assertThat(channel.sent).noneMatch(line -> line.contains("dummy-key"));
    }

    @Test
    void anAnsweredRequestIsNotWithdrawnWhenTheServerResolvesIt() {
        RecordingChannel channel = new RecordingChannel();
        OutputParser dialogue = converse(
                channel, "{'id':0,'method':'item/commandExecution/requestApproval','params':{'command':'make'}}");

        channel.held.get(0).answer().accept(false);
        byte[] resolved = "{\"method\":\"serverRequest/resolved\",\"params\":{\"requestId\":0}}\n".getBytes(UTF_8);
        dialogue.stdout(resolved, 0, resolved.length);

        assertThat(channel.withdrawn).isEmpty();
    }

    private OutputParser converse(RecordingChannel channel, String... lines) {
        run = run.toBuilder().holdsRequests(true).build();
        OutputParser dialogue = adapter.launch(run).newParser(channel);
        byte[] bytes = (String.join("\n", lines) + "\n").replace('\'', '"').getBytes(UTF_8);
        dialogue.stdout(bytes, 0, bytes.length);
        return dialogue;
    }

    @Test
    void aMissingSessionFileIsSaid() {
        adapter.review(run, AgentResult.builder().conversationId("thread1").build());

        assertThat(run.warnings()).singleElement().asString().contains("may have gone unnoticed");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"try again at 1:22 PM.|PT1H23M", "try again at Mar 2nd, 2026 12:00 AM.|PT12H1M"})
    void theResetIsReadAsLocalTime(String message, Duration expected) {
        assertThat(QuotaResetTime.in(message, ZonedDateTime.parse("2026-03-01T12:00:00+09:00")))
                .contains(expected);
    }

    @Test
    void onlyACommandForAPosixShellIsOneThatRulesCanRead() {
        assertThat(Stream.of("/bin/bash -lc ls", "/bin/zsh -c ls", "pwsh -Command ls", "/usr/bin/fish -c ls", "ls")
                        .filter(SandboxDenialDetector::isForAnotherShell))
                .containsExactly("pwsh -Command ls", "/usr/bin/fish -c ls");
    }
}
