package dev.agentbridge;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a task ends, its whole tree stops and what it had done is kept. */
class EndingsTest {
    /** Two children besides a daemon. Where there are signals, one clears its environment and one ignores TERM. */
    private static final String CHILDREN = OS.WINDOWS.isCurrentOs()
            ? "repeat 2 daemon"
            : "shell env -i sleep 3600 & (trap '' TERM; touch ready; exec sleep 3600) & until [ -e ready ]; do sleep 0.02; done";

    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();

    @Test
    void successStopsChildrenThatIgnoreTermDetachOrHoldThePipeOpen() throws Exception {
        Task task = bridge.tasks().run(bench.request("daemon", CHILDREN, "answer Done."));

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
                .run(bench.steps("daemon", "repeat 3600 slowly busy")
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
    void anAgentThatPrintsNothingWhileItChangesFilesIsNotIdle() throws Exception {
        Task task = bridge.tasks()
                .run(bench.steps("repeat 40 slowly write deep/file", "answer Done.")
                        .idleTimeout(Duration.ofSeconds(3))
                        .build());

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
    }

    @Test
    void onlyARunThatIsCutShortHasPartialUsage() throws Exception {
        assertThat(bridge.tasks()
                        .run(bench.request("usage 5", "answer Done."))
                        .usage()
                        .isPartial())
                .isFalse();
        assertThat(bridge.usage().get(0).usage().isPartial()).isFalse();

        Task crashed = bridge.tasks().run(bench.request("usage 5", "exit 9"));

        assertThat(crashed.usage()).isEqualTo(Usage.of(5, 0).asPartial());
        assertThat(bridge.usage().get(0).usage()).isEqualTo(Usage.of(10, 0).asPartial());
    }

    @Test
    void anOutageIsRetryableAndACrashIsNot() throws Exception {
        String outage = bridge.tasks().run(bench.request("outage")).id();
        String crash = bridge.tasks().run(bench.request("exit 9")).id();

        assertThat(bridge.tasks().get(outage).toJson()).contains("\"cause\":\"agent_error\"", "\"retryable\":true");
        assertThat(bridge.tasks().get(outage).attempts()).singleElement().matches(Attempt::isRetryable);
        assertThat(bridge.tasks().get(crash).toJson())
                .contains("\"cause\":\"agent_error\"")
                .doesNotContain("\"retryable\":true");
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

    @Test
    @NeedsSh
    void neitherCancelNorCloseWaitsForAProbeThatHangs() throws Exception {
        Path asked = bench.home.resolve("asked");
        List<String> gaveUp = new CopyOnWriteArrayList<>();
        AgentBridge probing = bench.open(builder -> builder.adapter(new AgentAdapter() {
            @Override
            public AgentDescriptor describe() {
                return AgentDescriptor.builder("hanging").executable("/bin/sh").build();
            }

            @Override
            public Installation probe(AgentContext agent) {
                try {
                    agent.query(List.of("-c", "echo >> \"$HOME/asked\"; sleep 600"), Map.of());
                } catch (BridgeException e) {
                    gaveUp.add(e.getMessage());
                    throw e;
                }
                throw new AssertionError("the query was answered");
            }

            @Override
            public Launch launch(RunContext run) {
                throw new AssertionError("the agent was launched");
            }
        }));
        TaskHandle first = probing.tasks().submit(bench.steps().agent("hanging").build());
        Bench.until(() -> Files.exists(asked));
        TaskHandle behindIt =
                probing.tasks().submit(bench.steps().agent("hanging").build());

        behindIt.cancel();
        assertThat(behindIt.await().status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(first.result()).isNotDone();
        probing.close();

        assertThat(first.await().status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(gaveUp).singleElement().asString().startsWith("stopped before");
        assertThat(asked).hasContent("\n");
        assertThat(bench.processes()).isEmpty();
    }

    @Test
    @NeedsSh
    void aProcessThatLeavesNoTraceButHoldsTheOutputOpenIsReported() throws Exception {
        Task task = bridge.tasks()
                .run(bench.request(
                        "shell env -i perl -MPOSIX -e 'exit if fork; setsid; exec q(touch escaped; exec sleep 600)'; until [ -e escaped ]; do sleep 0.1; done",
                        "answer Done."));

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        assertThat(task.warnings())
                .singleElement()
                .asString()
                .contains("could not be stopped", "holds the output open");
        assertThat(bench.processes()).hasSize(1);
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
        TaskHandle other = bridge.tasks().submit(bench.request("daemon", "refused make", "await never"));
        Bench.await(bridge, other.id(), task -> !task.refusals().isEmpty());
        List<ProcessHandle> before = bench.processes();

        bridge.tasks().run(bench.request("daemon", "answer Done."));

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
        Task task = bridge.tasks().run(bench.request("stderr out of cheese", "exit 3"));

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
                        .verify(FakeAgent.command("sleep").stream()
                                .collect(joining("\" \"", "\"", OS.WINDOWS.isCurrentOs() ? "\"" : "\" & sleep 3600")))
                        .build());

        assertThat(task.verification().orElseThrow().passed()).isFalse();
        assertThat(task.verification().orElseThrow().output()).contains("limits.verify_timeout");
        assertThat(bench.processes()).isEmpty();
    }

    @ParameterizedTest
    @EnabledOnOs(OS.WINDOWS)
    @ValueSource(
            strings = {
                "\"%JAVA%\" \"no such class\"",
                "\"%JAVA%\" --version && exit 3",
                "echo \"a b\" && \"%JAVA%\" \"-X\\\"odd\\\"\"",
                "dir no-such-folder\\"
            })
    void aVerifyCommandThatFailsInCmdDoesNotPassThroughItsQuotes(String command) throws Exception {
        Task failing = bridge.tasks()
                .run(bench.steps("answer Done.")
                        .verify(command.replace("%JAVA%", FakeAgent.JAVA))
                        .build());
        Task passing = bridge.tasks()
                .run(bench.steps("answer Done.")
                        .verify("\"" + FakeAgent.JAVA + "\" \"--version\"")
                        .build());

        assertThat(failing.verification().orElseThrow().exitCode().orElseThrow())
                .isNotZero();
        assertThat(passing.verification().orElseThrow().passed()).isTrue();
    }

    private TaskHandle startBusy() throws InterruptedException {
        TaskHandle handle = bridge.tasks()
                .submit(bench.request("daemon", CHILDREN, "say Halfway.", "usage 70", "refused make", "await never"));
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
