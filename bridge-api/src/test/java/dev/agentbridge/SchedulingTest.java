package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.TestLinks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SchedulingTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();

    @Test
    void tasksOfSeveralBridgesStartInOrderOfArrivalWithinTheBound() throws Exception {
        bench.configure("{'max_parallel': 1}");
        List<AgentBridge> bridges = List.of(bridge, bench.open());
        List<TaskHandle> handles = IntStream.range(0, 6)
                .mapToObj(i -> bridges.get(i % 2)
                        .tasks()
                        .submit(bench.request("await go", "repeat 2 slowly append order " + i, "answer Done.")))
                .toList();
        assertThat(bridge.tasks().list())
                .filteredOn(task -> task.status() == TaskStatus.RUNNING)
                .hasSize(1);

        bench.signal("go");
        for (TaskHandle handle : handles) {
            assertThat(handle.await().status()).isEqualTo(TaskStatus.COMPLETED);
        }

        assertThat(String.join("", Files.readAllLines(bench.home.resolve("order"))))
                .isEqualTo("001122334455");
    }

    @Test
    void twoTasksInPlaceNeverShareAWorkspaceAndHoldUpNoOther() throws Exception {
        TaskRequest first = bench.request("await go", "answer Done.");
        Path alias = TestLinks.create(
                bench.root.resolve("alias"),
                Files.createDirectory(first.workspace().resolve("module")));
        TaskHandle occupant = bridge.tasks().submit(first);
        TaskHandle inside = bench.open()
                .tasks()
                .submit(bench.steps("answer Done.").workspace(alias).build());

        assertThat(bridge.tasks().run(bench.request("answer Elsewhere.")).status())
                .isEqualTo(TaskStatus.COMPLETED);
        assertThat(bridge.tasks().get(inside.id()).status()).isEqualTo(TaskStatus.QUEUED);

        bench.signal("go");
        assertThat(inside.await().startedAt().orElseThrow())
                .isAfterOrEqualTo(occupant.await().endedAt().orElseThrow());
    }

    @Test
    void theDelegationSwitchCancelsQueuedTasksRefusesNewOnesAndLeavesRunningOnes() throws Exception {
        bench.configure("{'max_parallel': 1}");
        TaskHandle running = bridge.tasks().submit(bench.request("refused make", "await go", "answer Done."));
        TaskHandle queued = bridge.tasks().submit(bench.request("answer Done."));
        Bench.await(bridge, running.id(), task -> !task.refusals().isEmpty());

        bench.configure("{'max_parallel': 1, 'delegation': false}");

        assertThat(queued.await().status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(queued.await().warnings()).singleElement().asString().contains("delegation was switched off");
        Bench.refusal(BridgeException.Code.DELEGATION_OFF, () -> bridge.tasks().submit(bench.request("answer Done.")));
        bench.signal("go");
        assertThat(running.await().status()).isEqualTo(TaskStatus.COMPLETED);
        Bench.refusal(
                BridgeException.Code.DELEGATION_OFF,
                () -> bridge.approvals().submit(running.id(), Rerun.withDefaults()));
        assertThat(bridge.tasks().get(running.id()).needsDecision()).isTrue();
    }

    @Test
    void theDelegationSwitchCanBeAVariable() {
        bench.environment.put("AGENT_BRIDGE_DELEGATION", "off");

        Bench.refusal(
                BridgeException.Code.DELEGATION_OFF, () -> bench.open().tasks().submit(bench.request("answer Done.")));
    }

    @Test
    void allowedWorkspacesAreComparedByRealPath() throws Exception {
        Path allowed = bench.directory("allowed");
        bench.configure("{'allowed_workspaces': ['"
                + Platform.withSlashes(
                        TestLinks.create(bench.root.resolve("alias"), allowed).toString()) + "']}");
        Path wayOut = TestLinks.create(allowed.resolve("out"), bench.directory("outside"));

        assertThat(bridge.tasks()
                        .run(bench.steps("answer Done.").workspace(allowed).build())
                        .status())
                .isEqualTo(TaskStatus.COMPLETED);
        for (Path workspace : List.of(wayOut, allowed.resolve("../outside"), bench.directory("allowed-not"))) {
            Bench.refusal(
                    BridgeException.Code.WORKSPACE_NOT_ALLOWED,
                    () -> bridge.tasks()
                            .submit(bench.steps("answer Done.")
                                    .workspace(workspace)
                                    .build()));
        }
    }

    @Test
    void aWorkspaceThatIsSwappedForALinkWhileQueuedIsRefusedAtLaunch() throws Exception {
        bench.configure("{'max_parallel': 1, 'allowed_workspaces': ['"
                + Platform.withSlashes(bench.directory("work").toString()) + "']}");
        bridge.tasks().submit(bench.request("await go", "answer Done."));
        TaskRequest request = bench.request("answer Done.");
        TaskHandle queued = bridge.tasks().submit(request);

        Files.delete(request.workspace());
        TestLinks.create(request.workspace(), bench.directory("outside"));
        bench.signal("go");

        assertThat(queued.await().failure().orElseThrow().message()).contains("allowed_workspaces");
        assertThat(bench.alpha.launches).hasSize(1);
    }
}
