package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.history.EventStamps;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListenersTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();
    private final List<TaskEvent> heard = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aListenerHearsEverythingInOrderWhateverItThrows(boolean throwsError) throws Exception {
        Task task = bridge.tasks().run(bench.request("say one", "say two", "answer Done."), event -> {
            heard.add(event);
            if (throwsError) {
                throw new NoClassDefFoundError("in the listener");
            }
            throw new IllegalStateException("in the listener");
        });

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        Bench.until(() -> heard.size() == 4);
        assertThat(heard)
                .<Object>extracting(event -> event instanceof TaskEvent.StatusChanged changed
                        ? changed.task().status()
                        : EventStamps.put(event, "", Instant.EPOCH))
                .containsExactly(
                        TaskStatus.RUNNING,
                        new TaskEvent.Message("one"),
                        new TaskEvent.Message("two"),
                        TaskStatus.COMPLETED);
    }

    @Test
    void aListenerThatHangsCannotStallTheTaskAndIsToldWhatItMissed() throws Exception {
        CompletableFuture<Void> release = new CompletableFuture<>();
        BlockingQueue<TaskEvent> late = new LinkedBlockingQueue<>();

        Task task = bridge.tasks().run(bench.request("repeat 10500 say more", "answer Done."), event -> {
            release.join();
            late.add(event);
        });
        release.complete(null);

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        Bench.until(() ->
                late.stream().filter(TaskEvent.StatusChanged.class::isInstance).count() == 2);
        assertThat(late)
                .hasSizeLessThan(10_010)
                .anyMatch(event -> event instanceof TaskEvent.Warning warning
                        && warning.message().contains("events were dropped"));
    }

    @Test
    void aListenerMayCloseTheBridge() throws Exception {
        Task task = bridge.tasks().run(bench.request("say stop", "await never"), event -> {
            if (event instanceof TaskEvent.Message) {
                bridge.close();
            }
        });

        assertThat(task.status()).isEqualTo(TaskStatus.CANCELED);
    }

    @Test
    void anEventHasItsTaskAndTimeAndAListenersExceptionIsAProblem() throws Exception {
        Instant now = Instant.parse("2030-01-02T03:04:05Z");
        List<String> heard = new CopyOnWriteArrayList<>();
        RuntimeException thrown = new IllegalStateException("broken");
        AgentBridge bridge = bench.open(builder -> builder.clock(Clock.fixed(now, ZoneOffset.UTC)));

        Task task = bridge.tasks().run(bench.request("say hello", "done"), event -> {
            heard.add(event.taskId() + " " + event.at() + " "
                    + Thread.currentThread().getName());
            throw thrown;
        });

        Bench.until(() -> bench.problems.size() >= 3);
        assertThat(heard).containsOnly(task.id() + " " + now + " agent-bridge-listener");
        assertThat(bench.problems)
                .allMatch(problem ->
                        problem.code() == BridgeException.Code.CALLBACK_FAILED && thrown.equals(problem.getCause()));
        bench.problems.clear();
    }
}
