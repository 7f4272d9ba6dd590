package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.Rerun;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Results that go back to the agent within one task. */
@NeedsSh
class RepairTest {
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
    void theWorkspaceSetsTheRoundsAndTheLastFailureStands() throws Exception {
        owner.configure(
                Map.of("workspaces", Map.of(owner.project.toString(), Map.of("repair", 2, "verify", "cat a; false"))));

        Task task = owner.run(Ending.HELD_BY_CHECKS, owner.request("echo $ROUND >> a"));

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        assertThat(task.verification().orElseThrow().output()).isEqualTo("0\n1\n2\n");
        assertThat(owner.run(Ending.HELD_BY_CHECKS, owner.request("touch a").repair(0))
                        .attempts())
                .hasSize(1);
        assertThat(owner.rejectionOf(owner.request("true").repair(11))).contains("from 0 to 10");
        owner.configure(Map.of("workspaces", Map.of(owner.project.toString(), Map.of("repair", -1))));
        assertThat(owner.rejectionOf(owner.request("true"))).contains("repair must be from 0 to 10");
    }

    @Test
    void neitherAPassNorAFailedAgentIsRepaired() throws Exception {
        assertThat(owner.runWell(owner.request("touch a").repair(2).verify("true"))
                        .attempts())
                .hasSize(1);
        assertThat(owner.run(
                                Ending.FAILED,
                                owner.request("touch a; exit 9").repair(2).owns(List.of("b")))
                        .attempts())
                .hasSize(1);
    }

    @Test
    void aRepairHasTheRunsGrantsAndKeepsWhatWasRefusedBefore() throws Exception {
        Task refused = owner.run(
                Ending.NEEDS_APPROVAL,
                owner.request("if [ $ROUND = 0 ]; then echo '@refused first'; else ask 'touch a'; fi")
                        .repair(1)
                        .verify("test -f a"));
        assertThat(refused.refusals()).extracting(Refusal::target).containsExactly("first", "touch a");

        Task rerun = owner.approve(Ending.NEEDS_APPROVAL, refused.id(), Rerun.with(Grant.parse("command:touch a")));

        assertThat(rerun.verification().orElseThrow().passed()).isTrue();
        assertThat(rerun.refusals()).extracting(Refusal::target).containsExactly("first");
    }

    @Test
    void theRoundsShareOneBudget() throws Exception {
        owner.configure(Map.of("budget", Map.of("tokens_per_task", 25)));

        Task task = owner.run(
                Ending.OUT_OF_TOKENS,
                owner.request("echo $ROUND > a; echo '@usage 10'").repair(9).verify("false"));

        assertThat(task.failure().orElseThrow().cause()).isEqualTo(Failure.Cause.BUDGET);
        assertThat(task.attempts()).hasSize(3);
    }

    @Test
    void aRepairThatFailsKeepsTheEarlierAnswerButNotItsPass() throws Exception {
        Task task = owner.run(
                Ending.FAILED,
                owner.request("touch stray$ROUND; test $ROUND = 0; echo First.")
                        .repair(1)
                        .verify("true")
                        .owns(List.of("a")));

        assertThat(task.response().orElseThrow()).isEqualTo("First.");
        assertThat(task.verification()).isEmpty();
        assertThat(task.changes()).extracting(Change::path).containsExactly("stray0", "stray1");
    }

    @Test
    void aTaskInPlaceIsRepairedToo() throws Exception {
        owner.runWell(owner.request("touch a$ROUND")
                .isolation(Isolation.NONE)
                .repair(3)
                .verify("test -f a1"));

        assertThat(owner.status()).containsExactly("?? a0", "?? a1");
    }
}
