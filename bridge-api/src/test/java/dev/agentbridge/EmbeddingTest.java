package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class EmbeddingTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();
    private final AgentBridge other = bench.open();

    @Test
    void findIsEmptyOnlyForATaskThatDoesNotExist() throws Exception {
        Task task = bridge.tasks().run(bench.request("answer Done."));

        assertThat(bridge.tasks().find(task.id().substring(0, 6))).map(Task::id).contains(task.id());
        assertThat(bridge.tasks().find("nothing")).isEmpty();
        Files.writeString(bench.record(task), "{");
        Bench.refusal(BridgeException.Code.DAMAGED_RECORD, () -> bridge.tasks().find(task.id()));
    }

    @Test
    void aSubscriberFollowsAnotherBridgesTaskPastItsEnd() throws Exception {
        BlockingQueue<Task> heard = new LinkedBlockingQueue<>();
        try (Subscription subscription = other.tasks().subscribe(heard::add)) {
            TaskHandle handle = bridge.tasks().submit(bench.request("await go", "need make"));
            assertThat(heard.take())
                    .extracting(Task::id, Task::status)
                    .containsExactly(handle.id(), TaskStatus.RUNNING);

            bench.signal("go");
            assertThat(heard.take())
                    .extracting(Task::status, Task::needsDecision)
                    .containsExactly(TaskStatus.COMPLETED, true);

            bridge.approvals().dismiss(handle.id());
            assertThat(heard.take().approval()).map(Approval::state).contains(Approval.State.DISMISSED);
        }
    }

    @Test
    void anAnswerThatNamesNoRequestCountsOnlyForTheFirstOrOneThatWasShown() throws Exception {
        TaskHandle handle = bridge.tasks()
                .submit(bench.steps("hold make", "hold deploy", "answer Done.")
                        .waitForApproval(Duration.ofMinutes(5))
                        .build());
        heldOn(handle, "make");
        other.approvals().allow(handle.id());
        Task second = heldOn(handle, "deploy");

        Bench.refusal(
                BridgeException.Code.REQUEST_NOT_NAMED, () -> other.approvals().allow(handle.id()));
        assertThat(other.approvals().wasShown(second)).isFalse();
        bridge.approvals().markShown(List.of(second));
        other.approvals().decline(handle.id());

        assertThat(handle.await().refusals()).extracting(Refusal::target).containsExactly("deploy");
        Bench.refusal(
                BridgeException.Code.ALREADY_DECIDED, () -> other.approvals().allow(handle.id()));
    }

    @Test
    void optionsGiveBackWhatWasSet() {
        assertThat(Rerun.with(Grant.network()).continuing().verifying("make"))
                .extracting(Rerun::grants, Rerun::isContinuing, Rerun::verify)
                .containsExactly(List.of(Grant.network()), true, Optional.of("make"));
        assertThat(ApplyOptions.toBranch("fix"))
                .extracting(ApplyOptions::branch, ApplyOptions::verify)
                .containsExactly(Optional.of("fix"), Optional.empty());
    }

    @Test
    void eachKindOfGrantHasAFactory() {
        assertThat(List.of(
                        Grant.edit("a.txt"),
                        Grant.read(bench.home),
                        Grant.host("repo.example.org"),
                        Grant.tool("notes/add"),
                        Grant.level("accept-edits"),
                        Grant.permission("webfetch"),
                        Grant.network(),
                        Grant.auto()))
                .map(Grant::toString)
                .containsExactly(
                        "edit:a.txt",
                        "read:" + bench.home,
                        "host:repo.example.org",
                        "tool:notes/add",
                        "level:accept-edits",
                        "permission:webfetch",
                        "network",
                        "auto");
    }

    private Task heldOn(TaskHandle handle, String command) throws InterruptedException {
        return Bench.await(
                bridge,
                handle.id(),
                task -> task.approval()
                        .flatMap(Approval::request)
                        .filter(held -> held.call().target().equals(command))
                        .isPresent());
    }
}
