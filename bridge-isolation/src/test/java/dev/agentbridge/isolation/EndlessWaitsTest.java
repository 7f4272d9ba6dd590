package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Git and locks that would keep a task or a call waiting for ever. */
@NeedsSh
class EndlessWaitsTest {
    private final List<String> progress = new CopyOnWriteArrayList<>();
    private ScriptedOwner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @Test
    void aFilterThatHangsAsTheWorktreeIsMadeEndsTheTaskAsATimeout() throws Exception {
        owner.commit("echo 'README.md filter=stuck' > .gitattributes");
        owner.shell("git config filter.stuck.smudge 'sleep 3600'");
        owner.configure(Map.of("limits", Map.of("git_timeout", "3s")));

        assertThat(owner.run(Ending.TIMEOUT, owner.request("true")).warnings())
                .anyMatch(warning -> warning.contains("git read-tree") && warning.contains("limits.git_timeout"));
        assertThat(owner.shell("git for-each-ref refs/agent-bridge; git worktree list"))
                .hasLineCount(1);
    }

    @Test
    void theTasksOwnTimeoutBoundsAFreezeThatHangsAndTheWorkIsFrozenLater() throws Exception {
        owner.commit("echo 'a filter=stuck' > .gitattributes");
        owner.shell("git config filter.stuck.clean 'sleep 3600'");

        Task task = owner.run(Ending.FAILED, owner.request("echo work > a").timeout(Duration.ofSeconds(5)));

        assertThat(task.failure().orElseThrow().message()).contains("git update-index", "the task's timeout");
        owner.shell("git config --unset filter.stuck.clean");
        owner.applyWell(task);
        assertThat(owner.project.resolve("a")).hasContent("work");
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true"})
    void anApplyThatWaitsForAnotherSaysSoAndWritesNothingOnceItIsStopped(boolean ofAnotherTask, boolean byInterrupt)
            throws Exception {
        Task slow = owner.runWell("touch a");
        Task second = ofAnotherTask ? owner.runWell("touch b") : slow;
        owner.commit("touch moved-on");
        // Only its run on the combination holds the checkout's lock.
        String verify = "test ! -e moved-on || until test -e \"$HOME/go\"; do sleep 0.1; done";
        try (AgentBridge first = open();
                AgentBridge stopped = open()) {
            FutureTask<ApplyResult> verifying = new FutureTask<>(() ->
                    first.changes().apply(slow.id(), ApplyOptions.toCheckout().verifying(verify)));
            new Thread(verifying).start();
            awaitProgress("waiting for \"test");
            FutureTask<ApplyResult> waiting =
                    new FutureTask<>(() -> stopped.changes().apply(second.id()));
            Thread waiter = new Thread(waiting);
            waiter.start();
            awaitProgress(ofAnotherTask ? "waiting for another apply" : "waiting for another command");

            if (byInterrupt) {
                waiter.interrupt();
            } else {
                stopped.close();
            }

            assertThatThrownBy(waiting::get)
                    .cause()
                    .isInstanceOfSatisfying(
                            BridgeException.class, e -> assertThat(e.code()).isEqualTo(BridgeException.Code.CANCELED));
            Files.createFile(owner.machine.home.resolve("go"));
            assertThat(verifying.get().passed()).isTrue();
        }
        assertThat(owner.status()).containsExactly("?? a");
        assertThat(progress).anyMatch(line -> line.startsWith("verifying task " + slow.id()));
    }

    @Test
    void anInterruptedThreadAppliesNothing() throws Exception {
        Task task = owner.runWell("touch a");
        try (AgentBridge bridge = open()) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> bridge.changes().apply(task.id())).hasMessageContaining("stopped before");
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(owner.status()).isEmpty();
    }

    private AgentBridge open() {
        return owner.builder().onProgress(progress::add).open();
    }

    private void awaitProgress(String start) throws Exception {
        Polling.eventually(
                start,
                () -> progress.stream().filter(line -> line.startsWith(start)).findFirst());
    }
}
