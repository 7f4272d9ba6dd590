package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Results that go back to the agent within one task. */
@NeedsSh
class RepairTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aFailedVerifyAndAStrayFileAreRepairedAndAppliedByOneCommand() throws Exception {
        String script = Owner.savingPrompt("""
                echo '@usage 10'
                case $ROUND in
                0) echo '@conversation one'; echo wrong > a; touch stray;;
                1) test "$CONVERSATION" = one; echo right > a;;
                2) rm stray; echo Repaired.;;
                esac""");

        Machine.Result result = owner.run(
                        "delegate",
                        script,
                        "--owns",
                        "a",
                        "--verify",
                        "cat a; grep -q right a",
                        "--repair",
                        "5",
                        "--apply",
                        "--json")
                .expect(0);

        Owner.Printed task = new Owner.Printed(result.json());
        assertThat(owner.prompt(1))
                .containsSubsequence("# Repair 1 of 5", "quoted material", "| stray", "exited with 1", "| wrong");
        assertThat(owner.prompt(2)).contains("| stray").doesNotContain("exited with");
        assertThat(result.stderr()).contains("repair 1, since changes are out of scope, and verify failed");
        assertThat(task.each("/attempts", "/repair_round")).containsExactly("0", "1", "2");
        assertThat(owner.shell("git show " + task.text("/attempts/0/commit") + ":a"))
                .isEqualTo("wrong\n");
        assertThat(task.text("/usage/input_tokens")).isEqualTo("30");
        assertThat(task.text("/response")).isEqualTo("Repaired.");
        assertThat(task.warnings()).isEmpty();
        assertThat(owner.status()).containsExactly("?? a");
        assertThat(owner.shell("cat a; git for-each-ref 'refs/agent-bridge/*/run'"))
                .isEqualTo("right\n");
    }

    @Test
    void theWorkspaceSetsTheRoundsAndTheLastFailureStands() throws Exception {
        owner.configure(
                Map.of("workspaces", Map.of(owner.project.toString(), Map.of("repair", 2, "verify", "cat a; false"))));

        Owner.Printed task = owner.delegate(7, "echo $ROUND >> a");

        assertThat(task.text("/status")).isEqualTo("completed");
        assertThat(task.text("/verify/output")).isEqualTo("0\n1\n2\n");
        assertThat(owner.delegate(7, "touch a", "--repair", "0").json().get("attempts"))
                .hasSize(1);
        assertThat(owner.delegate(2, "true", "--repair", "11").text("/error/message"))
                .contains("from 0 to 10");
        owner.configure(Map.of("workspaces", Map.of(owner.project.toString(), Map.of("repair", -1))));
        assertThat(owner.delegate(2, "true").text("/error/message")).contains("repair must be from 0 to 10");
    }

    @Test
    void neitherAPassNorAFailedAgentIsRepaired() throws Exception {
        assertThat(owner.delegate("touch a", "--repair", "2", "--verify", "true")
                        .json()
                        .get("attempts"))
                .hasSize(1);
        assertThat(owner.delegate(1, "touch a; exit 9", "--repair", "2", "--owns", "b")
                        .json()
                        .get("attempts"))
                .hasSize(1);
    }

    @Test
    void aRepairHasTheRunsGrantsAndKeepsWhatWasRefusedBefore() throws Exception {
        Owner.Printed refused = owner.delegate(
                3,
                "if [ $ROUND = 0 ]; then echo '@refused first'; else ask 'touch a'; fi",
                "--repair",
                "1",
                "--verify",
                "test -f a");
        assertThat(refused.each("/refusals", "/target")).containsExactly("first", "touch a");

        Owner.Printed rerun = owner.expect(3, "approve", refused.id(), "--grant", "command:touch a", "--yes");

        assertThat(rerun.text("/verify/passed")).isEqualTo("true");
        assertThat(rerun.each("/refusals", "/target")).containsExactly("first");
    }

    @Test
    void theRoundsShareOneBudget() throws Exception {
        owner.configure(Map.of("budget", Map.of("tokens_per_task", 25)));

        Owner.Printed task =
                owner.delegate(5, "echo $ROUND > a; echo '@usage 10'", "--repair", "9", "--verify", "false");

        assertThat(task.text("/failure/cause")).isEqualTo("budget");
        assertThat(task.json().get("attempts")).hasSize(3);
    }

    @Test
    void theRoundsShareOneTimeoutAndWhatTheLastDidIsKept() throws Exception {
        Owner.Printed task =
                owner.delegate(4, "touch a$ROUND; sleep 2", "--repair", "9", "--verify", "false", "--timeout", "6s");

        assertThat(task.json().get("attempts").size()).isLessThanOrEqualTo(3);
        assertThat(task.warnings()).containsExactly("stopped at the timeout of 6s");
        assertThat(task.changes()).contains("a0");
        assertThat(owner.run("diff", task.id()).expect(0).stderr()).isEmpty();
    }

    @Test
    void aRepairThatFailsKeepsTheEarlierAnswerButNotItsPass() throws Exception {
        Owner.Printed task = owner.delegate(
                1,
                "touch stray$ROUND; test $ROUND = 0; echo First.",
                "--repair",
                "1",
                "--owns",
                "a",
                "--verify",
                "true");

        assertThat(task.text("/response")).isEqualTo("First.");
        assertThat(task.json().get("verify").isNull()).isTrue();
        assertThat(task.changes()).containsExactly("stray0", "stray1");
    }

    @Test
    void aTaskInPlaceIsRepairedToo() throws Exception {
        owner.delegate("touch a$ROUND", "--isolation", "none", "--repair", "3", "--verify", "test -f a1");

        assertThat(owner.status()).containsExactly("?? a0", "?? a1");
    }
}
