package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of an agent's processes and work when the command that supervises it is stopped from outside. */
@Tag("processes")
class SignalsIT {
    private static final String BUSY = Rig.script(
            "write work.txt",
            "ask " + Rig.COMMAND,
            "shell trap '' TERM INT HUP; sleep 3600 &",
            "shell setsid sleep 3600 &",
            "shell env -i sleep 3600 &",
            "shell (setsid env -i sleep 3600 & wait) &",
            "note busy",
            "await the-end");
    private static final int PROCESSES = 7;

    private Rig rig;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        rig = new Rig(directory);
    }

    @AfterEach
    void tearDown() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "INT"})
    void aSignalCancelsTheTaskAndStopsItsWholeTree(String signal) throws Exception {
        // A build that runs in the background ignores SIGINT, and so would its children.
        Machine.Running delegate = rig.machine.start(
                "env", List.of("--default-signal=INT", CliMachine.launcher().toString(), "delegate", BUSY));
        String id = awaitBusy();

        rig.machine
                .start(
                        "/bin/sh",
                        List.of(
                                "-c",
                                "kill -s " + signal + " " + delegate.process().pid()))
                .await()
                .expect(0);

        delegate.await().expect(130);
        assertThat(rig.processes()).isEmpty();
        assertKeptItsWork(id, TaskStatus.CANCELED);
    }

    @Test
    void cancelFromAnotherProcessStopsTheWholeTree() throws Exception {
        Machine.Running delegate = rig.machine.start("delegate", BUSY);
        String id = awaitBusy();

        rig.bridge.tasks().cancel(id);

        delegate.await().expect(130);
        assertThat(rig.processes()).isEmpty();
        assertKeptItsWork(id, TaskStatus.CANCELED);
    }

    @Test
    void whenTheJvmIsKilledTheTreeDiesWithNoFurtherCommandAndTheNextOneKeepsTheWork() throws Exception {
        Machine.Running delegate = rig.machine.start("delegate", BUSY);
        String id = awaitBusy();

        delegate.process().destroyForcibly().waitFor();

        rig.awaitNoProcess();
        assertThat(rig.machine
                        .run("show", id, "--json")
                        .expect(0)
                        .json()
                        .at("/failure/cause")
                        .asText())
                .isEqualTo("interrupted");
        assertKeptItsWork(id, TaskStatus.FAILED);
    }

    @Test
    void whenTheWatchdogIsKilledTooTheNextCommandSweepsTheTaskAndNothingElse() throws Exception {
        Machine.Running delegate = rig.machine.start("delegate", BUSY);
        String id = awaitBusy();
        ProcessHandle watchdog = delegate.process()
                .children()
                .filter(child -> child.info().arguments().stream()
                        .flatMap(Stream::of)
                        .anyMatch(argument -> argument.endsWith(
                                OS.LINUX.isCurrentOs() ? "agent-bridge-watchdog" : "WatchdogProgram")))
                .findFirst()
                .orElseThrow();
        Process bystander = rig.machine.start("sleep", List.of("3600")).process();

        watchdog.destroyForcibly();
        delegate.process().destroyForcibly().waitFor();
        assertThat(rig.processes()).hasSizeGreaterThan(1);

        assertKeptItsWork(id, TaskStatus.FAILED);
        assertThat(rig.processes()).containsExactly(bystander.toHandle());
    }

    @Test
    void aLiveSupervisorIsNeverTakenForDeadHoweverManyThreadsLook() throws Exception {
        Machine.Running delegate = rig.machine.start("delegate", Rig.script("await the-end"));
        String id = rig.awaitNote("started");

        ExecutorService threads = Executors.newFixedThreadPool(8);
        Callable<TaskStatus> look = () -> rig.task(id).status();
        for (Future<TaskStatus> seen : threads.invokeAll(Collections.nCopies(4000, look))) {
            assertThat(seen.get()).isEqualTo(TaskStatus.RUNNING);
        }
        threads.shutdown();

        rig.release("the-end");
        delegate.await().expect(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void gitThatHangsEndsWithTheCommandAndKeepsNoLaterCommandWaiting(boolean killed) throws Exception {
        rig.machine.commit(".gitattributes", "work.txt filter=stuck\n");
        rig.machine.git("config", "filter.stuck.clean", "touch \"$HOME/stuck\"; sleep 3600");
        Machine.Running delegate = rig.machine.start("delegate", Rig.script("write work.txt"));
        String id = rig.awaitNote("ended");
        Polling.eventually(
                "the filter's start",
                () -> Optional.of(rig.machine.home.resolve("stuck")).filter(Files::exists));

        if (killed) {
            delegate.process().destroyForcibly().waitFor();
        } else {
            delegate.process().destroy();
            delegate.await().expect(130);
        }

        rig.awaitNoProcess();
        assertThat(rig.machine
                        .run("tasks", "--json")
                        .expect(0)
                        .json()
                        .at("/0/status")
                        .asText())
                .isEqualTo(killed ? "failed" : "canceled");
        assertThat(rig.processes()).isEmpty();
        rig.machine.git("config", "--unset", "filter.stuck.clean");
        assertThat(rig.machine.run("diff", id).expect(0).stdout()).contains("+By the agent.");
    }

    private String awaitBusy() throws Exception {
        String id = rig.awaitNote("busy");
        rig.awaitTask("the stored refusal", task -> !task.refusals().isEmpty());
        Polling.eventually("every child", () -> Optional.of(rig.processes()).filter(all -> all.size() >= PROCESSES));
        return id;
    }

    private void assertKeptItsWork(String id, TaskStatus status) {
        Task task = rig.task(id);
        assertThat(task.status()).isEqualTo(status);
        assertThat(task.changes()).extracting(Change::path).containsExactly("work.txt");
        assertThat(task.refusals()).extracting(Refusal::target).containsExactly(Rig.COMMAND);
        assertThat(task.needsDecision()).isTrue();
        assertThat(task.warnings()).isEmpty();
    }
}
