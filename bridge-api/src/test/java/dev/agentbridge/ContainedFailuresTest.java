package dev.agentbridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One failure stays with its task, and one that passes leaves no harm. */
class ContainedFailuresTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AtomicBoolean full = new AtomicBoolean();
    private volatile Consumer<String> onAccess = subject -> {};
    private final AgentBridge bridge = bench.open(builder ->
            builder.maxParallel(1).store(files -> new FailingStore(files, full, subject -> onAccess.accept(subject))));

    static Stream<Runnable> faults() {
        return Stream.of(
                () -> {
                    throw new BridgeException(BridgeException.Code.GRANT_REFUSED, "on purpose");
                },
                () -> {
                    throw new IllegalStateException("on purpose");
                },
                () -> {
                    throw new NoClassDefFoundError("on purpose");
                });
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aParserFactoryThatThrowsLeavesNoAgentRunning(Runnable fault) throws Exception {
        bench.alpha.onParserMade = fault;

        Task task = bridge.tasks().run(bench.request("await never"));

        assertThat(task.failure().orElseThrow().message()).contains("on purpose");
        assertThat(bench.processes()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aRecoveryThatThrowsFailsNoOtherCall(Runnable fault) throws Exception {
        Task crashed = bridge.tasks().run(bench.request("answer Done."));
        Path record = bench.record(crashed);
        Files.writeString(
                record,
                Files.readString(record)
                        .replace("\"completed\"", "\"running\"")
                        .replaceFirst("\"supervisor\":\"[^\"]+", "\"supervisor\":\"dead"));
        Files.createFile(bench.state.resolve("index/running").resolve(crashed.id()));
        onAccess = subject -> {
            if (subject.equals(crashed.id())) {
                fault.run();
            }
        };

        assertThat(bridge.tasks().list()).extracting(Task::status).containsExactly(TaskStatus.RUNNING);
        assertThat(bench.problems).anyMatch(problem -> problem.getMessage().contains("on purpose"));

        onAccess = subject -> {};
        assertThat(bridge.tasks().get(crashed.id()).failure().map(Failure::cause))
                .contains(Failure.Cause.INTERRUPTED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void queuedTasksKeepTheirPlacesThroughAFailureThatPasses(boolean ofOneTask) throws Exception {
        TaskHandle first = bridge.tasks().submit(bench.request("await go", "answer First."));
        TaskHandle second = bridge.tasks().submit(bench.request("answer Second."));
        TaskHandle third = bridge.tasks().submit(bench.request("answer Third."));
        failOnce(ofOneTask ? second.id() : "queued");

        bench.signal("go");

        assertThat(List.of(first.await(), second.await(), third.await()))
                .extracting(Task::status)
                .containsOnly(TaskStatus.COMPLETED);
        assertThat(bench.alpha.launches.get(1).prompt()).contains("Second.");
        assertThat(bench.problems).anyMatch(problem -> problem.getMessage().contains("on purpose"));
    }

    @Test
    void aSubscriptionReportsAStorageErrorAndCarriesOn() throws Exception {
        List<Task> heard = new CopyOnWriteArrayList<>();
        try (Subscription subscription = bridge.approvals().subscribe(heard::add)) {
            failOnce("undecided");
            Bench.until(() -> !bench.problems.isEmpty());

            Task task = bridge.tasks().run(bench.request("need make"));

            Bench.until(() -> !heard.isEmpty());
            assertThat(heard).extracting(Task::id).containsExactly(task.id());
        }
    }

    @Test
    void aRefusedGrantIsLoggedWithoutAProfilesSecret() throws Exception {
        bench.configure("{'agents': {'alpha': {'env': {'SERVICE_TOKEN': 'made-up-secret'}}}}");
        Task task = bridge.tasks().run(bench.request("need make"));
        Rerun rerun = Rerun.with(Grant.command("login made-up-secret"));
        AgentBridge unread = bench.open();

        Bench.refusal(
                BridgeException.Code.GRANT_REFUSED, () -> bridge.approvals().approve(task.id(), rerun));
        bench.configure("{'max_parallel': 0, 'agents': {'alpha': {'env': {'SERVICE_TOKEN': 'made-up-secret'}}}}");
        Bench.refusal(
                BridgeException.Code.INVALID_CONFIG, () -> unread.approvals().approve(task.id(), rerun));

        assertThat(bridge.approvals().decisions()).hasSize(2);
        assertThat(bench.state.resolve("decisions.jsonl"))
                .content(UTF_8)
                .contains("login [masked]")
                .doesNotContain("made-up-secret");
    }

    private void failOnce(String failing) {
        AtomicBoolean failed = new AtomicBoolean();
        onAccess = subject -> {
            if (subject.equals(failing) && !failed.getAndSet(true)) {
                throw new BridgeException(BridgeException.Code.STORAGE, "on purpose");
            }
        };
    }
}
