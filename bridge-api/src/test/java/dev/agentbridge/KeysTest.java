package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.internal.submission.RequestKeys;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeysTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();

    @Test
    void manyBridgesThatSubmitAKeyAtOnceShareOneTask() throws Exception {
        TaskRequest request =
                bench.steps("await go", "answer Done.").key("nightly").build();
        List<AgentBridge> bridges = Stream.generate(bench::open).limit(6).toList();

        List<TaskHandle> handles = bridges.parallelStream()
                .map(each -> each.tasks().submit(request))
                .toList();
        bench.signal("go");

        for (TaskHandle handle : handles) {
            assertThat(handle.await().response()).contains("Done.");
            assertThat(handle.id()).isEqualTo(handles.get(0).id());
        }
        assertThat(bridge.tasks().run(request).id()).isEqualTo(handles.get(0).id());
        assertThat(bench.alpha.launches).hasSize(1);
    }

    @Test
    void aKeyLeadsToTheApprovedRerunAndGrantsNothingAgain() throws Exception {
        TaskRequest request =
                bench.steps("need make", "answer Done.").key("build").build();
        Task refused = bridge.tasks().run(request);
        assertThat(bridge.tasks().run(request).id()).isEqualTo(refused.id());

        Task rerun = bridge.approvals().approve(refused.id(), Rerun.with(Grant.command("make")));

        assertThat(bridge.tasks().run(request).id()).isEqualTo(rerun.id());
        assertThat(bench.alpha.launches).hasSize(2);
    }

    @Test
    void aKeyBelongsToOneRequestInOneWorkspace() throws Exception {
        TaskRequest request =
                bench.steps("answer Done.").key("k").label("run", "1").build();
        String id = bridge.tasks().run(request).id();

        assertThat(bridge.tasks()
                        .run(request.toBuilder()
                                .label("run", "2")
                                .waitForQuota(Duration.ofHours(1))
                                .build())
                        .id())
                .isEqualTo(id);
        assertThat(Bench.refusal(
                        BridgeException.Code.INVALID_REQUEST,
                        () -> bridge.tasks()
                                .submit(request.toBuilder().context("More").build())))
                .contains(id, "another request");
        assertThat(bridge.tasks()
                        .run(request.toBuilder()
                                .workspace(bench.directory("other"))
                                .build())
                        .id())
                .isNotEqualTo(id);
    }

    @ParameterizedTest
    @CsvSource({"QUOTA,true", "AUTH,false", "AGENT_ERROR,false"})
    void onlyATaskThatWasCutShortIsReplaced(Failure.Cause cause, boolean replaced) throws Exception {
        TaskRequest request =
                bench.steps("when later answer Done.", "fail " + cause).key("k").build();
        Task first = bridge.tasks().run(request);
        bench.signal("later");

        Task second = bridge.tasks().run(request);

        assertThat(second.id().equals(first.id())).isEqualTo(!replaced);
        assertThat(second.status()).isEqualTo(replaced ? TaskStatus.COMPLETED : TaskStatus.FAILED);
        assertThat(bridge.tasks().run(request).id()).isEqualTo(second.id());
    }

    @Test
    void aTaskThatNeverStartedBeforeItsBridgeClosedRunsOnTheNextSubmission() throws Exception {
        AgentBridge first = bench.open(builder -> builder.maxParallel(1));
        first.tasks().submit(bench.request("await never"));
        TaskRequest request = bench.steps("answer Done.").key("k").build();
        String queued = first.tasks().submit(request).id();
        first.close();

        assertThat(bridge.tasks().get(queued).cancelReason()).contains("the bridge that ran it was closed");
        assertThat(bridge.tasks().run(request).response()).contains("Done.");
        assertThat(bench.alpha.launches)
                .last()
                .satisfies(launch -> assertThat(launch.prompt()).doesNotContain("cut short"));
    }

    @Test
    void aCallerWhoOnlyJoinedATaskLeavesItRunning() throws Exception {
        TaskRequest request = bench.steps("await go", "answer Done.").key("k").build();
        TaskHandle owned = bridge.tasks().submit(request);
        AgentBridge other = bench.open();
        TaskHandle joined = other.tasks().submit(request);

        Thread.currentThread().interrupt();
        assertThatThrownBy(joined::await).isInstanceOf(InterruptedException.class);
        other.close();
        Bench.refusal(BridgeException.Code.CANCELED, joined::await);

        bench.signal("go");
        assertThat(owned.await().status()).isEqualTo(TaskStatus.COMPLETED);
    }

    @Test
    void aKeyIsFreeAgainOnceItsTasksArePruned() throws Exception {
        TaskRequest request = bench.steps("answer Done.").key("k").build();
        bridge.tasks().run(request);

        bridge.tasks().prune(Duration.ZERO);

        assertThat(bench.state.resolve("keys")).isEmptyDirectory();
        assertThat(bench.state.resolve("logs")).isEmptyDirectory();
        assertThat(bridge.tasks()
                        .run(request.toBuilder().context("Other").build())
                        .status())
                .isEqualTo(TaskStatus.COMPLETED);
    }

    @Test
    void labelsAndKeysAreStoredMaskedAndNeverReachTheAgent() throws Exception {
        bench.environment.put("DEPLOY_TOKEN", "hunter2-hunter2-hunter2");
        AgentBridge masking = bench.open();

        Task task = masking.tasks()
                .run(bench.steps("answer Done.")
                        .key("heron")
                        .label("ticket", "egret")
                        .label("token", "hunter2-hunter2-hunter2")
                        .build());

        assertThat(masking.tasks().get(task.id()).toJson())
                .contains("\"labels\":{\"ticket\":\"egret\"", "\"key\":\"heron\"")
                .doesNotContain("hunter2");
        assertThat(bench.alpha.launches.toString()).doesNotContain("heron", "egret", "ticket");
    }

    @Test
    void everythingWrongWithAKeyAndLabelsIsReportedAtOnce() {
        assertThat(Bench.refusal(
                        BridgeException.Code.INVALID_REQUEST,
                        () -> bridge.tasks()
                                .submit(bench.steps()
                                        .key(" ")
                                        .label("a b", "1")
                                        .label("c", "two\nlines")
                                        .build())))
                .contains("the key must", "a label's name", "a label's value");
    }

    /** Stored keys and plans are found by this digest, so no later version may change it. */
    @Test
    void theDigestOfARequestIsFixed() {
        assertThat(RequestKeys.digest(
                        TaskRequest.builder("Fix the pager").verify("make").build(), List.of()))
                .isEqualTo("574f5fa5ee251db53cb0174ae401accf9d95dccae08029950b70f3c56b55af66");
    }
}
