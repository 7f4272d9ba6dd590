package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** However a task ends, its whole tree stops and what it had done is kept. */
class EndingsTest {
    private static final String CHILDREN =
            "shell setsid sleep 3600 & env -i sleep 3600 & (trap '' TERM; touch ready; exec sleep 3600) & until [ -e ready ]; do sleep 0.02; done";

    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();

    @Test
    void successStopsChildrenThatIgnoreTermDetachOrHoldThePipeOpen() throws Exception {
        Task task = bridge.tasks().run(bench.request(CHILDREN, "answer Done."));

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        assertThat(task.response()).contains("Done.");
        assertThat(task.warnings()).isEmpty();
        assertThat(bench.processes()).isEmpty();
    }

    @Test
    void anAgentThatNeverExitsAfterItsResultEndsWithTheResultKept() throws Exception {
        Task task = bridge.tasks().run(bench.request("finish Done.", "await never"));

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        assertThat(task.response()).contains("Done.");
        assertThat(bench.processes()).isEmpty();
    }

    @Test
    void theTimeoutStopsAnAgentThatKeepsTalking() throws Exception {
        Task task = bridge.tasks()
                .run(bench.steps("shell setsid sleep 3600 & while sleep 0.05; do echo busy; done")
                        .timeout(Duration.ofSeconds(1))
                        .build());

        assertThat(task.status()).isEqualTo(TaskStatus.TIMEOUT);
        assertThat(task.warnings()).containsExactly("stopped at the timeout of 1s");
        assertThat(bench.processes()).isEmpty();
    }

    @Test
    void silenceHitsTheConfiguredIdleTimeout() throws Exception {
        bench.configure("{'limits': {'idle_timeout': '1s'}}");

        Task task = bridge.tasks().run(bench.request("await never"));

        assertThat(task.status()).isEqualTo(TaskStatus.TIMEOUT);
        assertThat(task.warnings()).containsExactly("stopped after 1s without output");
        assertThat(bench.processes()).isEmpty();
    }

    @Test
    void cancelKeepsRefusalsUsageAndPartialOutput() throws Exception {
        TaskHandle handle = startBusy();

        handle.cancel();

        assertCanceledCleanly(handle.await());
    }

    @Test
    void closeCancelsRunningAndQueuedTasksAndTakesNoMoreCalls() throws Exception {
        bench.configure("{'max_parallel': 1}");
        TaskHandle running = startBusy();
        TaskHandle queued = bridge.tasks().submit(bench.request("answer Done."));

        bridge.close();

        assertCanceledCleanly(bench.open().tasks().get(running.id()));
        assertThat(queued.await().status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(bench.alpha.launches).hasSize(1);
        assertThatThrownBy(bridge.tasks()::list).isInstanceOf(IllegalStateException.class);
    }

    @RepeatedTest(10)
    void closeReleasesWhoeverWaitsForAQueuedTask() throws Exception {
        bench.configure("{'max_parallel': 1}");
        bench.open().tasks().submit(bench.request("await never"));
        TaskHandle queued = bridge.tasks().submit(bench.request("answer Done."));

        bridge.close();

        assertThat(queued.result())
                .succeedsWithin(Bench.PATIENCE)
                .extracting(Task::status)
                .isEqualTo(TaskStatus.CANCELED);
    }

    @Test
    void anInterruptIsThrownOnlyOnceTheTreeHasStopped() throws Exception {
        TaskHandle handle = startBusy();

        Thread.currentThread().interrupt();

        assertThatThrownBy(handle::await).isInstanceOf(InterruptedException.class);
        assertCanceledCleanly(bridge.tasks().get(handle.id()));
    }

    @Test
    void stoppingOneTaskLeavesAnotherTasksProcessesAlone() throws Exception {
        TaskHandle other =
                bridge.tasks().submit(bench.request("shell setsid sleep 3600 &", "refused make", "await never"));
        Bench.await(bridge, other.id(), task -> !task.refusals().isEmpty());
        List<ProcessHandle> before = bench.processes();

        bridge.tasks().run(bench.request("shell setsid sleep 3600 &", "answer Done."));

        assertThat(bench.processes()).hasSize(2).hasSameElementsAs(before);
    }

    @Test
    void exitCodeZeroWithoutAFinishedAnswerIsAFailure() throws Exception {
        Task task = bridge.tasks().run(bench.request("say Halfway.", "exit 0"));

        assertThat(task.failure().map(Failure::cause)).contains(Failure.Cause.NO_OUTPUT);
        assertThat(task.response()).contains("Halfway.");
    }

    @Test
    void aCrashQuotesTheEndOfStderr() throws Exception {
        Task task = bridge.tasks().run(bench.request("shell echo out of cheese >&2", "exit 3"));

        assertThat(task.failure())
                .contains(new Failure(
                        Failure.Cause.AGENT_ERROR, "alpha exited with 3 before it finished: out of cheese"));
    }

    @Test
    void aParserThatThrowsFailsTheTaskAndStopsTheAgent() throws Exception {
        Task task = bridge.tasks().run(bench.request("throw", "await never"));

        assertThat(task.failure().orElseThrow().message()).contains("a fault in the parser");
        assertThat(bench.processes()).isEmpty();
    }

    @Test
    void aVerifyCommandThatHangsIsStoppedWithItsChildren() throws Exception {
        bench.configure("{'limits': {'verify_timeout': '1s'}}");

        Task task = bridge.tasks()
                .run(bench.steps("answer Done.")
                        .verify("setsid sleep 3600 & sleep 3600")
                        .build());

        assertThat(task.verification().orElseThrow().passed()).isFalse();
        assertThat(task.verification().orElseThrow().output()).contains("limits.verify_timeout");
        assertThat(bench.processes()).isEmpty();
    }

    private TaskHandle startBusy() throws InterruptedException {
        TaskHandle handle = bridge.tasks()
                .submit(bench.request(CHILDREN, "say Halfway.", "usage 70", "refused make", "await never"));
        Bench.await(bridge, handle.id(), task -> !task.refusals().isEmpty());
        assertThat(bench.processes()).hasSize(4);
        return handle;
    }

    private void assertCanceledCleanly(Task task) {
        assertThat(bench.processes()).isEmpty();
        assertThat(task.status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(task.response()).contains("Halfway.");
        assertThat(task.usage().totalTokens()).isEqualTo(70);
        assertThat(task.refusals()).extracting(Refusal::target).containsExactly("make");
    }
}
