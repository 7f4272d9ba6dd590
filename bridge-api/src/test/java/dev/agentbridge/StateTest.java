package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.internal.store.Format;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AtomicBoolean full = new AtomicBoolean();
    private final AgentBridge bridge = bench.open(builder -> builder.store(files -> new FailingStore(files, full)));

    @ParameterizedTest
    @ValueSource(strings = {"", "{\"format\":1,\"id\":", "[]", "{\"format\":1}", "\0\0\0"})
    void aDamagedRecordIsReportedAndHidesNoOther(String damage) throws Exception {
        Task damaged = pending();
        Task whole = pending();
        Files.writeString(bench.record(damaged), damage);

        assertThat(bridge.tasks().list()).extracting(Task::id).containsExactly(whole.id());
        assertThat(bridge.approvals().pending()).extracting(Task::id).containsExactly(whole.id());
        assertThat(bench.problems)
                .isNotEmpty()
                .allMatch(problem -> problem.getMessage().contains(damaged.id()));
        Bench.refusal(BridgeException.Code.DAMAGED_RECORD, () -> bridge.tasks().get(damaged.id()));
    }

    @Test
    void aRecordOfANewerFormatIsRefusedByNameAndNeverRewritten() throws Exception {
        Task task = pending();
        String newer = Files.readString(bench.record(task)).replace("\"format\":" + Format.CURRENT, "\"format\":99");
        Files.writeString(bench.record(task), newer);
        Files.createFile(bench.state.resolve("index/running").resolve(task.id()));

        assertThat(Bench.refusal(
                        BridgeException.Code.NEWER_FORMAT,
                        () -> bridge.approvals().dismiss(task.id())))
                .contains(task.id(), "format 99", "upgrade");
        Bench.refusal(BridgeException.Code.NEWER_FORMAT, () -> bridge.tasks().cancel(task.id()));
        assertThat(bridge.tasks().prune(Duration.ZERO).removed()).isEmpty();
        assertThat(Files.readString(bench.record(task))).isEqualTo(newer);
    }

    @Test
    void halfALineInTheDecisionLogSwallowsNoLaterDecision() throws Exception {
        Files.writeString(bench.state.resolve("decisions.jsonl"), "{\"format\":1,\"at\":\"20");

        bridge.approvals().dismiss(pending().id());

        assertThat(bridge.approvals().decisions())
                .extracting(Decision::action)
                .containsExactly(Decision.Action.DISMISS);
        assertThat(bench.problems).singleElement().asString().contains("line 1 of the decisions log");
    }

    @Test
    void aStateDirectoryThatCannotBeMadeIsAClearError() throws Exception {
        Path blocked = Files.createFile(bench.root.resolve("file")).resolve("state");

        assertThat(Bench.refusal(
                        BridgeException.Code.STORAGE,
                        () -> bench.open(builder -> builder.stateDirectory(blocked))
                                .tasks()
                                .submit(bench.request("answer Done."))))
                .contains("cannot write", blocked.toString());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aDecisionThatMeetsAFullDiskHalfwayIsCompletedByTheNextCall() throws Exception {
        Task task = pending();
        Path log = Files.createSymbolicLink(bench.state.resolve("decisions.jsonl"), Path.of("/dev/full"));

        assertThat(Bench.refusal(
                        BridgeException.Code.STORAGE, () -> bridge.approvals().dismiss(task.id())))
                .contains("No space left on device", "the next command will complete");
        Files.delete(log);

        assertThat(bridge.tasks().get(task.id()).approval().map(Approval::state))
                .contains(Approval.State.DISMISSED);
        assertThat(bridge.approvals().decisions())
                .extracting(Decision::action, Decision::accepted)
                .containsExactly(tuple(Decision.Action.DISMISS, true));
    }

    @Test
    void anApprovalThatCannotBeStoredStartsNothingAndStaysPending() throws Exception {
        Task task = pending();
        full.set(true);

        Bench.refusal(BridgeException.Code.STORAGE, () -> bridge.approvals().submit(task.id(), Rerun.withDefaults()));

        assertThat(bridge.tasks().list()).singleElement().matches(Task::needsDecision);
        assertThat(bench.alpha.launches).hasSize(1);
    }

    @Test
    void aTaskWhoseEndCannotBeStoredIsStoppedAndGivesUpItsSlotOnceThereIsRoom() throws Exception {
        bench.configure("{'max_parallel': 1}");
        TaskHandle handle =
                bridge.tasks().submit(bench.request("refused make", "await go", "refused more", "await never"));
        Bench.await(bridge, handle.id(), task -> !task.refusals().isEmpty());

        full.set(true);
        bench.signal("go");
        Bench.refusal(BridgeException.Code.STORAGE, handle::await);
        assertThat(bench.processes()).isEmpty();
        full.set(false);

        Task recovered = bridge.tasks().get(handle.id());
        assertThat(recovered.failure().map(Failure::cause)).contains(Failure.Cause.INTERRUPTED);
        assertThat(recovered.refusals()).extracting(Refusal::target).containsExactly("make");
        assertThat(bridge.tasks().run(bench.request("answer Done.")).status()).isEqualTo(TaskStatus.COMPLETED);
    }

    @Test
    void pruneRemovesOnlyOldTasksThatWaitForNothingAndKeepsBothLogs() throws Exception {
        Task dismissed = bridge.approvals().dismiss(pending().id());
        Task pending = pending();
        TaskHandle running = bridge.tasks().submit(bench.request("await never"));
        assertThat(bridge.tasks().prune(Duration.ofDays(1)).removed()).isEmpty();

        assertThat(bridge.tasks().prune(Duration.ZERO).removed())
                .extracting(Task::id)
                .containsExactly(dismissed.id());

        assertThat(bridge.tasks().list()).extracting(Task::id).containsExactly(running.id(), pending.id());
        assertThat(bench.state.resolve("logs")).isDirectoryNotContaining("glob:**/" + dismissed.id() + "*");
        assertThat(bridge.approvals().decisions())
                .extracting(Decision::taskId)
                .containsExactly(Optional.of(dismissed.id()));
        assertThat(bridge.usage().stream()
                        .mapToLong(day -> day.usage().totalTokens())
                        .sum())
                .isEqualTo(140);
    }

    @Test
    void whatAKilledProcessLeftHalfWrittenGoesWithTheNextWriteOrPrune() throws Exception {
        Task task = pending();
        Path draft = Files.writeString(
                bench.state.resolve("draft.tmp"), "{\"request\": \"unmasked" + " and long".repeat(5000));
        bridge.approvals().dismiss(task.id());
        assertThat(draft).doesNotExist();
        assertThat(bridge.tasks().get(task.id()).needsDecision()).isFalse();

        Files.writeString(draft, "{\"request\": \"unmasked");
        Path underWay = Files.createFile(bench.state.resolve("processes/query1.1-1.0"));
        Path left = Files.createFile(bench.state.resolve("processes/query2.2-2.0"));
        Files.setLastModifiedTime(left, FileTime.from(Instant.now().minus(Duration.ofHours(2))));
        bridge.tasks().prune(Duration.ZERO);

        assertThat(List.of(draft, underWay, left)).filteredOn(Files::exists).containsExactly(underWay);
    }

    @Test
    void anIdMayBeAnyUniquePrefix() throws Exception {
        Task task = pending();

        assertThat(bridge.tasks().get(task.id().substring(0, 3)).id()).isEqualTo(task.id());
        Files.copy(bench.record(task), bench.state.resolve("tasks/" + task.id().substring(0, 3) + "000000000.json"));
        assertThat(Bench.refusal(
                        BridgeException.Code.UNKNOWN_TASK,
                        () -> bridge.tasks().get(task.id().substring(0, 3))))
                .contains("several");
        for (String unknown : List.of("", "../config", "zzz")) {
            Bench.refusal(
                    BridgeException.Code.UNKNOWN_TASK, () -> bridge.tasks().get(unknown));
        }
    }

    private Task pending() throws InterruptedException {
        return bridge.tasks().run(bench.request("usage 70", "need make"));
    }
}
