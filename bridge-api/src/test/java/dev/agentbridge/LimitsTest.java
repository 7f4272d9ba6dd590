package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.FakeAdapter;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LimitsTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();

    @Test
    void aRequestAtEveryLimitIsRun() throws Exception {
        assertThat(bridge.tasks().run(requestPastTheLimitsBy(0)).status()).isEqualTo(TaskStatus.COMPLETED);
    }

    @Test
    void aRequestPastTheLimitsIsRefusedWithEachOneNamed() {
        assertThat(invalid(requestPastTheLimitsBy(1)))
                .contains(
                        "1048577 bytes",
                        "limits.request_bytes",
                        "101 criteria",
                        "limits.criteria",
                        "1001 owned paths",
                        "limits.owned_paths");
        assertThat(bridge.tasks().list()).isEmpty();
    }

    @Test
    void anAgentsOwnLimitOnThePromptCountsBytes() throws Exception {
        bench.configure("{'limits': {'request_bytes': 4000000}}");

        assertThat(invalid(bench.steps()
                        .context("é".repeat(FakeAdapter.MOST_BYTES / 2))
                        .build()))
                .contains("limit of " + FakeAdapter.MOST_BYTES + " that alpha reads whole");
    }

    @Test
    void everyFaultOfARequestIsReportedAtOnce() {
        TaskRequest request = bench.steps()
                .text(" ")
                .criteria(List.of(""))
                .model("--yolo")
                .timeout(Duration.ZERO)
                .verify(" ")
                .includeUncommitted(true)
                .agent("gamma")
                .workspace(bench.root.resolve("missing"))
                .build();

        assertThat(invalid(request))
                .contains(
                        "the task is empty",
                        "a criterion is empty",
                        "the model's name",
                        "the timeout must be longer than zero",
                        "the verify command is empty",
                        "do not run it in place",
                        "there is no agent \"gamma\"",
                        "is not a directory");
    }

    @Test
    void aHundredRefusalsAreKeptAndCertainOnesComeFirst() throws Exception {
        Task task = bridge.tasks().run(bench.request("repeat 150 suspect #", "need make"));

        assertThat(task.refusals()).hasSize(100).contains(Refusal.of(Refusal.COMMAND, "make"));
        assertThat(task.warnings()).singleElement().asString().contains("limits.refusals");
    }

    @Test
    void aLongResponseIsCutAndNotFatal() throws Exception {
        Task task = bridge.tasks().run(bench.request("padded 3000000 finish x"));

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        assertThat(task.response().orElseThrow()).hasSize(MIB).endsWith("x [cut]");
    }

    @Test
    void aLongLogKeepsBothEnds() throws Exception {
        Task task = bridge.tasks().run(bench.request("first", "padded 20000000 x", "answer Done."));

        assertThat(bridge.tasks().log(task.id(), TaskManager.Log.STDOUT))
                .hasSizeBetween(8 * MIB - 100, 8 * MIB)
                .startsWith("first\n")
                .endsWith("answer Done.\n")
                .contains("bytes left out]");
    }

    private TaskRequest requestPastTheLimitsBy(int excess) {
        String text = "> answer Done.";
        List<String> criteria = Collections.nCopies(100 + excess, "c");
        return bench.steps()
                .text(text)
                .criteria(criteria)
                .context("x".repeat(MIB + excess - text.length() - criteria.size()))
                .owns(IntStream.range(0, 1000 + excess)
                        .mapToObj(i -> "path" + i)
                        .toList())
                .build();
    }

    private String invalid(TaskRequest request) {
        return Bench.refusal(
                BridgeException.Code.INVALID_REQUEST, () -> bridge.tasks().submit(request));
    }
}
