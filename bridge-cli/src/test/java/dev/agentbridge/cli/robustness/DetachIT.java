package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tasks that run in a process of their own. */
@Tag("processes")
class DetachIT {
    private static final String BUSY =
            Rig.script("write work.txt", "shell setsid sleep 3600 &", "note busy", "await the-end");

    private Rig rig;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        rig = new Rig(directory);
    }

    @AfterEach
    void tearDown() {
        rig.close();
    }

    @Test
    void aTaskAndItsRerunOutliveTheirTerminalAndTellOfTheirEnds() throws Exception {
        rig.configure(Map.of("notify", "cat >> \"$HOME/told\""));
        // The shell leads a session, and ends all of it as a closed terminal would.
        String id = rig.machine
                .start(
                        "setsid",
                        List.of(
                                "-w",
                                "/bin/sh",
                                "-c",
                                "\"$0\" delegate --detach --json \"$1\"; kill -s KILL 0",
                                CliMachine.launcher().toString(),
                                BUSY + "\n> need " + Rig.COMMAND))
                .await()
                .json()
                .path("id")
                .asText();
        rig.awaitNote("busy");
        assertThat(rig.task(id).status()).isEqualTo(TaskStatus.RUNNING);

        rig.release("the-end");
        rig.machine.runHere("watch", id).expect(3);
        String rerun = rig.machine
                .run("approve", id, "--yes", "--detach", "--json")
                .expect(0)
                .json()
                .path("id")
                .asText();
        rig.machine.runHere("watch", rerun, "--apply").expect(0);

        rig.awaitNoProcess();
        assertThat(rig.machine.project.resolve("work.txt")).exists();
        assertThat(rig.machine.home.resolve("told")).content().hasLineCount(2).contains(id, rerun);
    }

    @Test
    void aCancelStopsTheWholeTreeAndAKillKeepsTheWorkForTheSameKey() throws Exception {
        String canceled = detach();
        assertThat(detach()).isEqualTo(canceled);
        rig.awaitNote("busy");
        assertThat(rig.bridge.tasks().cancel(canceled).cancelReason()).contains("it was canceled on request");
        rig.awaitNoProcess();

        String signaled = detachUntilBusy();
        rig.workers().forEach(ProcessHandle::destroy);
        rig.awaitNoProcess();
        assertThat(rig.task(signaled).cancelReason().orElseThrow()).contains("signal");

        String killed = detachUntilBusy();
        rig.workers().forEach(ProcessHandle::destroyForcibly);
        rig.awaitNoProcess();
        assertThat(rig.task(killed).failure().map(Failure::cause)).contains(Failure.Cause.INTERRUPTED);
        assertThat(rig.task(killed).changes()).extracting(Change::path).containsExactly("work.txt");
    }

    @Test
    void aWorkerThatDoesNotTakeItsTaskIsReportedAndLeavesNothingQueued() throws Exception {
        try (AgentBridge bridge = rig.machine
                .bridge()
                .workerCommand(List.of("/bin/sh", "-c", "echo no Java here >&2"))
                .open()) {
            assertThatThrownBy(() -> bridge.tasks()
                            .submit(TaskRequest.builder(BUSY)
                                    .workspace(rig.machine.project)
                                    .build()))
                    .hasMessageContainingAll("did not take it", "no Java here");
        }

        Task task = rig.bridge.tasks().list().get(0);
        assertThat(task.status()).isEqualTo(TaskStatus.FAILED);
        rig.machine.runHere("worker", task.id()).expect(7);
    }

    @Test
    void processesThatSubmitOneKeyAtOnceRunOneTask() throws Exception {
        List<Machine.Running> racers = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            racers.add(rig.machine.start("delegate", Rig.script("write work.txt"), "--key", "k", "--apply", "--json"));
        }

        for (Machine.Running racer : racers) {
            assertThat(racer.await().expect(0).json().path("id").asText()).isEqualTo(rig.awaitNote("started"));
        }
        assertThat(rig.noted("started")).hasSize(1);
    }

    private String detach() throws Exception {
        return rig.machine
                .run("delegate", BUSY, "--key", "k", "--detach", "--json")
                .expect(0)
                .json()
                .path("id")
                .asText();
    }

    private String detachUntilBusy() throws Exception {
        String id = detach();
        Polling.eventually(
                "the agent's start",
                () -> rig.noted("busy").stream().filter(id::equals).findFirst());
        return id;
    }
}
