package dev.agentbridge.agents.agy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.Rerun;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.AgentStatus;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.NeedsSh;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@NeedsSh
class AgyAdapterTest {
    @TempDir
    Path directory;

    private Path executable;

    @BeforeEach
    void installFakeAgent() throws IOException {
        executable = Files.writeString(directory.resolve("agy"), """
                #!/bin/sh
                echo "$*" >> "$AGY_CALLS"
                case "$*" in
                  --version) echo 9.0.0 ;;
                  --help) echo "${AGY_HELP:---output-format --mode --settings}" >&2 ;;
                  *) exec %s "$@" ;;
                esac
                """.formatted(FakeAgent.shellCommand("agy")));
        assertThat(executable.toFile().setExecutable(true)).isTrue();
    }

    @Test
    void aDenialFailsTheTaskAndALevelCuresItForOneRun() throws Exception {
        try (AgentBridge bridge = open(Map.of())) {
            Task denied = bridge.tasks().run(request("> need command").build());
            assertThat(denied.failure()).map(Failure::cause).contains(Failure.Cause.REFUSED);
            assertThat(denied.approval().orElseThrow().options())
                    .extracting(GrantOption::toString)
                    .containsExactly("level:auto (wide)", "level:full (wide)");

            Task rerun = bridge.approvals()
                    .approve(denied.id(), Rerun.with(Grant.parse("level:auto")).continuing());
            assertThat(rerun.status()).isEqualTo(TaskStatus.COMPLETED);
            assertThat(rerun.warnings()).singleElement().asString().contains("started a new one");

            assertThat(bridge.tasks().run(request("> need command").build()).status())
                    .isEqualTo(TaskStatus.FAILED);
        }
    }

    @Test
    void aLevelThatWasNotEnoughIsNotOfferedAgain() throws Exception {
        try (AgentBridge bridge = open(Map.of())) {
            Task denied = bridge.tasks()
                    .run(request("> need write_file\n> need command").build());

            Task rerun = bridge.approvals().approve(denied.id(), Rerun.withDefaults());

            assertThat(rerun.grants()).containsExactly(Grant.parse("level:accept-edits"));
            assertThat(rerun.approval().orElseThrow().options())
                    .extracting(GrantOption::toString)
                    .containsExactly("level:auto (wide)", "level:full (wide)");
        }
    }

    @Test
    void aLevelUnderWhichTheSameIsDeniedAgainIsSaidNotToHaveHelped() throws Exception {
        try (AgentBridge bridge = open(Map.of())) {
            Task denied = bridge.tasks().run(request("> ask command").build());
            Task rerun = bridge.approvals().approve(denied.id(), Rerun.with(Grant.parse("level:auto")));

            assertThat(rerun.warnings()).singleElement().asString().contains("level:auto did not help");
            assertThat(rerun.approval().orElseThrow().options())
                    .extracting(GrantOption::toString)
                    .containsExactly("level:full (wide)");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "UNAVAILABLE,503,true",
        "INVALID_ARGUMENT,bad request,false",
        "RESOURCE_EXHAUSTED,Resets in 2h,true",
        "RESOURCE_EXHAUSTED,AI credits balance is too low,false"
    })
    void onlyAnOutageOrALimitThatResetsIsRetryable(String status, String error, boolean retryable) throws IOException {
        String stdout = "{\"status\":\"ERROR\",\"num_turns\":1,\"error\":\"" + error + "\"}\n";
        String stderr = "AGY_ERROR: {\"status\":\"" + status + "\",\"retryable\":true}\n";

        AgentResult result = AgyAdapter.parser(event -> {})
                .parse(
                        new ByteArrayInputStream(stdout.getBytes(UTF_8)),
                        new ByteArrayInputStream(stderr.getBytes(UTF_8)));

        assertThat(result.failure()).isPresent();
        assertThat(result.isRetryable()).isEqualTo(retryable);
    }

    @Test
    void aTimeoutBehindSuccessIsATimeoutAndWaitingFallsBack() throws Exception {
        try (AgentBridge bridge = open(Map.of())) {
            Task task = bridge.tasks()
                    .run(request("> stderr [agy] print timeout after 30s\n> need command")
                            .waitForApproval(Duration.ofMinutes(1))
                            .build());

            assertThat(task.status()).isEqualTo(TaskStatus.TIMEOUT);
            assertThat(task.warnings()).anyMatch(warning -> warning.contains("cannot hold a request"));
        }
    }

    @Test
    void theLongestRequestRunsAndALongerOneIsRefused() throws Exception {
        try (AgentBridge bridge = open(Map.of())) {
            assertThat(bridge.tasks()
                            .run(request("x".repeat(180_000)).build())
                            .response()
                            .orElseThrow())
                    .matches("Read 180\\d{3}");
            assertThatThrownBy(() ->
                            bridge.tasks().submit(request("x".repeat(180_001)).build()))
                    .hasMessageContaining("limit of 180000");
        }
    }

    @Test
    void aProbeIsRememberedUntilTheExecutableChanges() throws Exception {
        for (int process = 0; process < 2; process++) {
            assertThat(status(Map.of()).version())
                    .as("a version newer than any known")
                    .contains("9.0.0");
        }
        assertThat(Files.readAllLines(directory.resolve("calls"))).containsExactly("--version", "--help");

        Files.writeString(executable, "# upgraded\n", StandardOpenOption.APPEND);
        assertThat(status(Map.of("AGY_HELP", "--print")).problem().orElseThrow())
                .contains("lacks --output-format; upgrade it");
    }

    @ParameterizedTest
    @CsvSource({
        "full,accept-edits,,accept-edits",
        "accept-edits,full,,accept-edits",
        "ask,ask,level:full,--dangerously-skip-permissions",
        "auto,auto,,auto"
    })
    void theLevelIsTheLowerOfThenAndNowUnlessGranted(String submitted, String now, String grant, String expected) {
        SampleRun run = SampleRun.builder(new AgyAdapter(), directory)
                .submittedProfile(Profile.of("agy", "agy").with("level", submitted))
                .profile(Profile.of("agy", "agy").with("level", now))
                .grants(grant == null ? List.of() : List.of(Grant.parse(grant)))
                .offline()
                .build();

        assertThat(new AgyAdapter().launch(run).arguments()).last().isEqualTo(expected);
    }

    @Test
    void editsAreAcceptedByDefaultOnlyInAWorktree() {
        SampleRun run = SampleRun.builder(new AgyAdapter(), directory).offline().build();
        assertThat(new AgyAdapter().launch(run).arguments()).endsWith("--settings", "{\"agentMode\":\"\"}");
        assertThat(new AgyAdapter().offer(run, List.of(Refusal.of(Refusal.EDIT, "a.txt"))))
                .filteredOn(GrantOption::isSuggested)
                .extracting(GrantOption::toString)
                .containsExactly("level:accept-edits");

        run = run.toBuilder().isolation(Isolation.WORKTREE).build();
        assertThat(new AgyAdapter().launch(run).arguments()).endsWith("--mode", "accept-edits");
    }

    private AgentStatus status(Map<String, String> more) {
        try (AgentBridge bridge = open(more)) {
            return bridge.agents().get(0);
        }
    }

    private AgentBridge open(Map<String, String> more) {
        Map<String, String> environment = new HashMap<>(more);
        environment.putAll(Map.of(
                "HOME",
                directory.toString(),
                "PATH",
                directory.toString(),
                "AGY_CALLS",
                directory.resolve("calls").toString()));
        return AgentBridge.builder()
                .environment(environment)
                .withoutDiscovery()
                .adapter(new AgyAdapter())
                .open();
    }

    private TaskRequest.Builder request(String text) {
        return TaskRequest.builder(text)
                .workspace(directory)
                .isolation(Isolation.NONE)
                .sandbox(false);
    }
}
