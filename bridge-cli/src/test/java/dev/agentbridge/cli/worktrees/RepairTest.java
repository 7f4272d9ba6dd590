package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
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
    void theRoundsShareOneTimeoutAndWhatTheLastDidIsKept() throws Exception {
        Owner.Printed task =
                owner.delegate(4, "touch a$ROUND; sleep 2", "--repair", "9", "--verify", "false", "--timeout", "6s");

        assertThat(task.json().get("attempts").size()).isLessThanOrEqualTo(3);
        assertThat(task.warnings()).containsExactly("stopped at the timeout of 6s");
        assertThat(task.changes()).contains("a0");
        assertThat(owner.run("diff", task.id()).expect(0).stderr()).isEmpty();
    }
}
