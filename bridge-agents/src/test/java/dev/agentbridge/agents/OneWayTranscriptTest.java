package dev.agentbridge.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class OneWayTranscriptTest {

    static List<Transcript> transcripts() {
        List<Transcript> all = Transcript.with("stdout.jsonl");
        assertThat(all).hasSize(72);
        return all;
    }

    @ParameterizedTest
    @MethodSource("transcripts")
    void theEndingIsTheTrueOne(Transcript run) {
        AgentResult result = run.result();
        Failure.Cause cause = result.failure().map(Failure::cause).orElse(null);

        assertThat(cause == null).isEqualTo(run.truth().path("succeeded").asBoolean());
        assertThat(cause == Failure.Cause.QUOTA)
                .isEqualTo(run.truth().path("quota").asBoolean());
        assertThat(cause == Failure.Cause.AUTH).isEqualTo(run.toString().contains("/auth-"));
        assertThat(result.timedOut()).isEqualTo(run.toString().contains("print-timeout"));
        assertThat(cause == Failure.Cause.REFUSED)
                .isEqualTo(!run.truth().path("succeeded").asBoolean()
                        && !run.truth().path("refused").isEmpty());
        if (run.truth().hasNonNull("final_response")) {
            assertThat(result.answer())
                    .contains(run.truth().path("final_response").asText());
        }
        assertThat(result.conversationId().isPresent())
                .isEqualTo(!run.toString().endsWith("auth-required"));
    }

    @ParameterizedTest
    @MethodSource("transcripts")
    void everyRefusalThatTheOutputShowsIsFoundAndNoOther(Transcript run) {
        List<JsonNode> shown = run.truth()
                .path("refused")
                .valueStream()
                .filter(refusal -> !refusal.path("visible_in").asText().equals("nowhere"))
                .toList();
        List<Refusal> found = run.result().refusals();

        assertThat(found).hasSameSizeAs(shown);
        for (int i = 0; i < shown.size(); i++) {
            JsonNode truth = shown.get(i);
            Refusal refusal = found.get(i);
            if (truth.isTextual()) {
                assertThat(refusal.permission()).isEqualTo(truth.asText());
                continue;
            }
            boolean unnamed = truth.path("visible_in").asText().equals("stderr")
                    || (truth.path("why").asText().equals("tool-withdrawn")
                            && run.toString().contains("1.19"));
            assertThat(refusal.target())
                    .isEqualTo(unnamed ? "" : truth.path("target").asText());
            assertThat(refusal.reason() == Refusal.Reason.DENIED_BY_RULE)
                    .isEqualTo(Set.of("deny", "tool-withdrawn")
                            .contains(truth.path("why").asText()));
            assertThat(refusal.isSuspected())
                    .isEqualTo(run.toString().endsWith("network-refused")
                            || run.toString().endsWith("add-dir-other-refused"));
        }
    }

    @ParameterizedTest
    @MethodSource("transcripts")
    void usageIsWhatTheOutputReports(Transcript run) {
        Usage served = Usage.of(
                run.truth().path("input_tokens").asLong(),
                run.truth().path("output_tokens").asLong());
        String name = run.folder().getFileName().toString();
        Usage reported = switch (run.agent() + " " + name) {
            case "codex sigterm", "codex usage-limit" -> Usage.NONE;
            // The whole thread's count, from which a task subtracts the earlier runs.
            case "codex resume-with-add-dir" -> served.plus(served);
            // A sub-agent's requests are not in the output.
            case "opencode subagent-refused" -> Usage.of(200, 40);
            default -> served;
        };

        assertThat(run.result().usage())
                .extracting(Usage::inputTokens, Usage::outputTokens)
                .containsExactly(reported.inputTokens(), reported.outputTokens());
    }

    @Test
    void eventsTellTheRunInOrder() {
        RecordingChannel channel = new RecordingChannel();
        Transcript run = Transcript.named("codex/0.177.3/shell-and-patch");

        Transcript.parse(run.parser(channel), run.stdout(), "");

        assertThat(channel.events)
                .containsExactly(
                        new TaskEvent.Message("Working on it."),
                        new TaskEvent.Command("echo hi > inside.txt && cat inside.txt"),
                        new TaskEvent.CommandExit("echo hi > inside.txt && cat inside.txt", 0),
                        new TaskEvent.FileChange("/home/dev/project/a.txt"),
                        new TaskEvent.FileChange("/home/dev/project/b.txt"),
                        new TaskEvent.Command("sleep 1; echo \"test failed: Permission denied\"; exit 1"),
                        new TaskEvent.CommandExit("sleep 1; echo \"test failed: Permission denied\"; exit 1", 1),
                        new TaskEvent.Message("Edited the files; one test still fails."),
                        new TaskEvent.UsageReport(Usage.of(400, 80)));
    }

    @ParameterizedTest
    @CsvSource({
        "codex/0.163.0/shell-and-patch, 0 1",
        "codex/0.177.3/app-server-accept, 0",
        "opencode/1.19.5/tools, 0 0 3",
        "opencode/2.2.5/tools, 0 0 3",
        "opencode/1.19.5/acp-allow-once, 0",
        "opencode/2.2.5/acp-allow-once, 0",
        "opencode/2.2.5/acp-reject-once, ''",
        "claude/2.1.358/live-allow, 0",
        "claude/2.1.358/live-deny, ''"
    })
    void eachCommandThatRanTellsItsExitCode(String name, String codes) {
        RecordingChannel channel = new RecordingChannel();
        Transcript run = Transcript.named(name);

        Transcript.parse(run.parser(channel), run.stdout(), "");

        assertThat(channel.events.stream()
                        .flatMap(event -> event instanceof TaskEvent.CommandExit exit
                                ? Stream.of(Integer.toString(exit.exitCode()))
                                : Stream.of())
                        .collect(Collectors.joining(" ")))
                .isEqualTo(codes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"codex/0.163.0/recovered-after-errors", "opencode/2.2.5/cut-recovered"})
    void anErrorInARunThatFinishesIsAWarning(String name) {
        RecordingChannel channel = new RecordingChannel();
        Transcript run = Transcript.named(name);

        assertThat(Transcript.parse(run.parser(channel), run.stdout(), "").failure())
                .isEmpty();
        assertThat(channel.events).hasAtLeastOneElementOfType(TaskEvent.Warning.class);
    }

    @Test
    void stderrNamesThePermissionThatWasReallyNeeded() {
        assertThat(Transcript.named("opencode/1.19.5/ask-edit-fetch").result().refusals())
                .extracting(Refusal::permission)
                .containsExactly(
                        "edit", "edit", "external_directory", "webfetch", "external_directory", "external_directory");
        assertThat(Transcript.named("opencode/2.2.5/ask-shell").result().refusals())
                .extracting(Refusal::permission, Refusal::resources)
                .containsExactly(tuple("bash", List.of("echo IN_OK > inside.txt")));
    }

    @Test
    void aStatedResetIsRead() {
        assertThat(Transcript.named("opencode/2.2.5/free-limit-429").result().retryAfter())
                .contains(Duration.ofHours(1));
        assertThat(Transcript.named("agy/reconstructed/quota-exit3").result().retryAfter())
                .contains(Duration.parse("PT3H41M8S"));
    }

    @Test
    void aFullDiskIsNoQuotaFailure() {
        String command =
                "{\"type\":\"item.completed\",\"item\":{\"type\":\"command_execution\",\"command\":\"make\",\"aggregated_output\":\"Disk quota exceeded\",\"exit_code\":1,\"status\":\"failed\"}}\n";
        String failed = "{\"type\":\"turn.failed\",\"error\":{\"message\":\"cannot write: Disk quota exceeded\"}}\n";

        assertThat(Transcript.parse(CodexAdapter.parser(event -> {}), command + failed, "")
                        .failure())
                .map(Failure::cause)
                .contains(Failure.Cause.AGENT_ERROR);
    }

    @ParameterizedTest
    @ValueSource(strings = {"declined", "denied"})
    void anItemThatCodexDeclinedFailsTheRun(String status) {
        String item =
                "{\"type\":\"item.completed\",\"item\":{\"type\":\"command_execution\",\"command\":\"make\",\"status\":\""
                        + status + "\"}}\n";

        AgentResult result = Transcript.parse(
                CodexAdapter.parser(event -> {}),
                item + Transcript.named("codex/0.177.3/plain-answer").stdout(),
                "");

        assertThat(result.failure()).map(Failure::cause).contains(Failure.Cause.REFUSED);
        assertThat(result.refusals()).containsExactly(Refusal.of(Refusal.COMMAND, "make"));
    }
}
