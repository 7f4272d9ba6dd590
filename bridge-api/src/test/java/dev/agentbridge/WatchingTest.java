package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.history.EventStamps;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.process.DetachedPrograms;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WatchingTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();
    private final AgentBridge watcher = bench.open();

    @Test
    void anotherBridgeIsToldWhatTheListenerWasToldDuringTheRunAndAfterIt() throws Exception {
        bench.configure("{'rules': [{'allow': 'command:ls'}, {'deny': 'command:rm *'}]}");
        List<TaskEvent> told = new CopyOnWriteArrayList<>();
        TaskHandle handle = bridge.tasks()
                .submit(
                        bench.steps("usage 5", "hold ls", "hold rm x", "hold make", "answer Done.")
                                .verify("exit 3")
                                .waitForApproval(Bench.PATIENCE)
                                .build(),
                        told::add);
        List<TaskEvent> followed = new ArrayList<>();

        Task task = watcher.tasks().watch(handle.id(), logged -> {
            followed.add(logged.event());
            if (logged.event() instanceof TaskEvent.Waiting waiting) {
                assertThat(watcher.tasks().activity(handle.id())).contains(logged);
                watcher.approvals().allow(handle.id(), waiting.request().id());
            }
        });
        handle.await();
        List<TaskEvent> replayed = new ArrayList<>();
        watcher.tasks().watch(task.id(), logged -> replayed.add(logged.event()));

        assertThat(names(followed))
                .isEqualTo(names(replayed))
                .isEqualTo(names(told))
                .containsSubsequence(
                        "RUNNING",
                        "UsageReport",
                        "ls true RULE",
                        "rm x false RULE",
                        "Waiting",
                        "make true OWNER",
                        "Verify",
                        "CommandExit",
                        "COMPLETED");
        assertThat(replayed)
                .map(event -> EventStamps.put(event, "", Instant.EPOCH))
                .contains(new TaskEvent.Verify("exit 3"), new TaskEvent.CommandExit("exit 3", 3));
        assertThat(watcher.tasks().activity(task.id())).isEmpty();
    }

    @Test
    void aRequestThatExpiresIsAnsweredByNobody() throws Exception {
        Task task = bridge.tasks()
                .run(bench.steps("hold make", "answer Done.")
                        .waitForApproval(Duration.ofMillis(1))
                        .build());

        assertThat(names(replay(task))).contains("make false NOBODY");
    }

    @Test
    void theLogIsMaskedAndBoundedAndStillHasTheBridgesOwnEvents() throws Exception {
        bench.environment.put("DEPLOY_TOKEN", "hunter2-hunter2-hunter2");
        bench.configure("{'limits': {'log_bytes': 2048}}");

        Task task = bench.open()
                .tasks()
                .run(bench.steps("repeat 5000 say hunter2-hunter2-hunter2", "answer Done.")
                        .verify("exit 0")
                        .build());

        assertThat(bench.state.resolve("logs/" + task.id() + ".events"))
                .content()
                .doesNotContain("hunter2")
                .hasSizeBetween(2048, 4096);
        assertThat(names(replay(task))).containsSubsequence("Message", "Warning", "Verify", "COMPLETED");
    }

    @Test
    void aTornOrUnknownLineCostsNoOther() throws Exception {
        Task task = bridge.tasks().run(bench.request("say Hello.", "answer Done."));
        Path log = bench.state.resolve("logs/" + task.id() + ".events");
        Files.writeString(
                log,
                "{\"event\":\"later\"}\n{\"event\":\"waiting\"}\n{\"eve\n" + Files.readString(log) + "{\"event\":");

        assertThat(names(replay(task))).containsExactly("RUNNING", "Message", "COMPLETED");
    }

    @Test
    void aCanceledTaskSaysWhy() throws Exception {
        TaskHandle byHandle = bridge.tasks().submit(bench.request("await never"));
        TaskHandle byOther = bridge.tasks().submit(bench.request("await never"));
        TaskHandle byClosing = bridge.tasks().submit(bench.request("await never"));

        byHandle.cancel();
        assertThat(byHandle.await().cancelReason()).contains("it was canceled through its handle");
        assertThat(watcher.tasks().cancel(byOther.id(), "wrong branch").cancelReason())
                .contains("wrong branch");
        bridge.close("the server restarts");

        assertThat(watcher.tasks().get(byClosing.id()).toJson()).contains("\"cancel_reason\":\"the server restarts\"");
    }

    @Test
    @NeedsSh
    void notifyGetsTheTaskOnStdinWhenItWaitsAndWhenItEnds() throws Exception {
        bench.configure("{'notify': 'cat > $HOME/told.$$; echo $# >> $HOME/arguments'}");
        TaskHandle handle = bridge.tasks()
                .submit(bench.steps("hold $(touch pwned)", "answer Done.")
                        .waitForApproval(Bench.PATIENCE)
                        .build());
        Bench.until(() -> notified().stream().anyMatch(json -> json.contains("\"state\":\"waiting\"")));

        watcher.approvals().allow(handle.id());
        Task task = handle.await();
        bridge.close();

        Bench.until(() ->
                notified().contains(task.toJson() + "\n") && bench.processes().isEmpty());
        assertThat(notified()).hasSize(2);
        assertThat(bench.home.resolve("arguments")).hasContent("0\n0\n");
        assertThat(bench.state.resolve("pwned")).doesNotExist();
        assertThat(bench.problems).isEmpty();
    }

    @Test
    @NeedsSh
    void aNotifyCommandThatHangsOrFailsHoldsUpNeitherTheTaskNorTheBridge() throws Exception {
        bench.configure("{'notify': 'exit 9'}");
        assertThat(bridge.tasks().run(bench.request("answer Done.")).warnings()).isEmpty();
        Bench.until(() -> bench.problems.stream()
                .anyMatch(problem -> problem.getMessage().contains("notify command exited with 9")));

        bench.configure("{'notify': 'until test -e $HOME/closed; do sleep 0.1; done; cat > $HOME/told.late'}");
        assertThat(bridge.tasks().run(bench.request("answer Done.")).status()).isEqualTo(TaskStatus.COMPLETED);
        bridge.close();
        bench.signal("closed");

        Bench.until(() -> notified().stream().anyMatch(json -> json.contains("\"status\":\"completed\"")));
    }

    @Test
    @NeedsSh
    void aBoundedProgramIsKilledAtItsLimitWithItsChildren() throws Exception {
        Process process = DetachedPrograms.startBounded(
                List.of("/bin/sh", "-c", "sleep 3600 & sleep 3600"),
                Duration.ofSeconds(1),
                bench.environment,
                bench.home);
        process.getOutputStream().close();

        Bench.until(() -> !process.isAlive() && bench.processes().isEmpty());
        assertThat(process.exitValue()).isNotZero();
    }

    @Test
    void aQueryTakesTheTasksThatMeetEveryCondition() throws Exception {
        Task old = bench.open(builder -> builder.clock(Clock.offset(Clock.systemUTC(), Duration.ofDays(-2))))
                .tasks()
                .run(bench.steps("answer The HERON.").label("team", "a").build());
        Task failed =
                bridge.tasks().run(bench.steps("fail AUTH").label("team", "b").build());
        String running = bridge.tasks().submit(bench.request("await never")).id();
        TaskQuery all = TaskQuery.all();

        assertThat(ids(all)).containsExactly(running, failed.id(), old.id());
        assertThat(ids(all.withStatus(Set.of(TaskStatus.RUNNING)))).containsExactly(running);
        assertThat(ids(all.withStatus(Set.of(TaskStatus.RUNNING, TaskStatus.FAILED))))
                .containsExactly(running, failed.id());
        assertThat(ids(all.withLabel("team"))).containsExactly(failed.id(), old.id());
        assertThat(ids(all.withLabel("team", "a"))).containsExactly(old.id());
        assertThat(ids(all.withLabel("team").limitedTo(1))).containsExactly(failed.id());
        assertThat(ids(all.withLabel("team").since(Instant.now().minus(Duration.ofDays(1)))))
                .containsExactly(failed.id());
        assertThat(ids(all.containing("heron"))).containsExactly(old.id());
        assertThat(ids(all.inWorkspace(failed.request().workspace()))).containsExactly(failed.id());
        assertThat(ids(all.inWorkspace(bench.root))).hasSize(3);
    }

    private List<String> ids(TaskQuery query) {
        return watcher.tasks().list(query).stream().map(Task::id).toList();
    }

    private List<String> notified() {
        return Disk.names(bench.home).stream()
                .filter(name -> name.startsWith("told."))
                .flatMap(name -> Disk.read(bench.home.resolve(name)).stream())
                .toList();
    }

    private List<TaskEvent> replay(Task task) throws InterruptedException {
        List<TaskEvent> events = new ArrayList<>();
        watcher.tasks().watch(task.id(), logged -> events.add(logged.event()));
        return events;
    }

    private static List<String> names(List<TaskEvent> events) {
        return events.stream()
                .map(event -> event instanceof TaskEvent.StatusChanged changed
                        ? changed.task().status().name()
                        : event instanceof TaskEvent.Answered answer
                                ? answer.call().target() + " " + answer.allowed() + " " + answer.by()
                                : event.getClass().getSimpleName())
                .toList();
    }
}
