package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.io.File;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The freeze, the scope check and the verify command. */
@NeedsSh
class EndingTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aFailedTasksWorkIsFrozenButNotApplied() throws Exception {
        Owner.Printed task = owner.delegate(1, "echo a > a; exit 1", "--apply");

        assertThat(task.changes()).containsExactly("a");
        assertThat(owner.refusalOf(task)).containsExactly("not_completed");
    }

    @Test
    void aChangeOutsideTheOwnedPathsIsReportedAndBlocksApply() throws Exception {
        Owner.Printed task = owner.delegate(
                7, "mkdir src; touch src/a src/.gitattributes b.md c", "--owns", "./src/", "--owns", "*.md", "--apply");

        assertThat(task.each("/out_of_scope", "")).containsExactly("c", "src/.gitattributes");
        assertThat(owner.refusalOf(task)).containsExactly("out_of_scope");
        assertThat(owner.status()).isEmpty();
    }

    @Test
    void aFailedVerifyIsOnTheTaskAndBlocksApply() throws Exception {
        Owner.Printed task = owner.delegate(7, "echo broken > a", "--verify", "cat a && exit 3", "--apply");

        assertThat(task.text("/verify/exit_code")).isEqualTo("3");
        assertThat(task.text("/verify/output")).contains("broken");
        assertThat(owner.refusalOf(task)).containsExactly("verify_failed");
        assertThat(owner.status()).isEmpty();
    }

    @Test
    void verifyCountsAsInsideTheTask() throws Exception {
        Owner.Printed other = owner.delegate("touch other");
        String apply = "\"$JAVA_HOME/bin/java\" -XX:TieredStopAtLevel=1 -cp '" + owner.providers + File.pathSeparator
                + System.getProperty("java.class.path") + "' dev.agentbridge.cli.Main apply " + other.id();

        Owner.Printed task =
                owner.delegate(7, "touch a", "--verify", "AGENT_BRIDGE_HOME='" + owner.machine.state + "' " + apply);

        assertThat(task.text("/verify/exit_code")).isEqualTo("7");
        assertThat(task.text("/verify/output")).contains("inside");
        assertThat(owner.status()).isEmpty();
    }
}
