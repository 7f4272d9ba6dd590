package dev.agentbridge.agents.codex;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.agents.internal.SampleRun;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.List;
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
        run = new SampleRun("codex", directory.toRealPath());
        Files.createDirectories(run.directory());
        Files.createDirectories(run.home().resolve(".m2/repository/org"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/bin/bash: line 1: HOME/.m2/x y: Read-only file system",
                "touch: cannot touch 'HOME/.m2/x': Read-only file system",
                "mkdir: cannot create directory ‘HOME/.m2/a/b’: Read-only file system",
                "java.io.FileNotFoundException: HOME/.m2/repository/org/a.lock (Read-only file system)",
                "Error: EROFS: read-only file system, open 'HOME/.m2/x'",
                "[ERROR] Could not create local repository at HOME/.m2/repository -> [Help 1]"
            })
    void aRefusedWriteSuggestsTheToolsWholeFolder(String line) {
        List<Refusal> refusals = new SandboxSigns(true, true)
                .in("build", "working...\n" + line.replace("HOME", run.home().toString()) + "\n");

        assertThat(adapter.offer(run, refusals))
                .extracting(option -> option.grant().toString(), GrantOption::isSuggested)
                .containsExactly(
                        tuple("dir:" + run.home().resolve(".m2"), true), tuple("dir:", false), tuple("network", false));
    }

    @Test
    void aConnectionErrorIsNoRefusalOnceTheNetworkIsOpen() {
        String output = "curl: (6) Could not resolve host: example.com";
        assertThat(new Sandbox(run).signs().in("curl", output)).hasSize(1);

        run.profile = run.profile.with("network", true);
        assertThat(new Sandbox(run).signs().in("curl", output)).isEmpty();
    }

    @Test
    void aReadOnlySandboxOffersNothingAndTakesNoGrant() {
        run.profile = run.profile.with("sandbox", "read-only");
        assertThat(adapter.offer(run, List.of(Refusal.of(Refusal.EDIT, "a.txt"))))
                .isEmpty();

        run.grants = List.of(Grant.parse("network"));
        assertThatThrownBy(() -> adapter.launch(run)).hasMessageContaining("read-only sandbox");
    }

    @Test
    void instructionsAreNeverReadThroughALinkOutOfTheRepository() throws IOException {
        Files.createSymbolicLink(
                run.directory().resolve("AGENTS.md"),
                Files.writeString(run.home().resolve("diary"), "private"));

        assertThat(adapter.launch(run).input()).contains(SampleRun.PROMPT);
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
        run.startedAt = Instant.parse("2026-01-02T00:00:00Z");

        AgentResult reviewed = adapter.review(
                run, AgentResult.builder().conversationId("thread1").build());

        assertThat(reviewed.refusals())
                .extracting(Refusal::target, Refusal::resources)
                .containsExactly(tuple("touch /x/new", List.of("/x/new")));
        assertThat(reviewed.usage().inputTokens()).isEqualTo(250);
    }

    @Test
    void aMissingSessionFileIsSaid() {
        adapter.review(run, AgentResult.builder().conversationId("thread1").build());

        assertThat(run.warnings).singleElement().asString().contains("may have gone unnoticed");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"try again at 1:22 PM.|PT1H23M", "try again at Mar 2nd, 2026 12:00 AM.|PT12H1M"})
    void theResetIsReadAsLocalTime(String message, Duration expected) {
        assertThat(ResetTime.in(message, ZonedDateTime.parse("2026-03-01T12:00:00+09:00")))
                .contains(expected);
    }
}
