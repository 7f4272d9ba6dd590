package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where an approved re-run starts. */
@NeedsSh
class RerunTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aRerunGetsAFreshWorktreeFromHeadAndItsGrantMovesThere() throws Exception {
        Owner.Printed first = owner.delegate(3, "echo run >> runs; ask \"cp $PWD/README.md $PWD/copy\"", "--apply");
        assertThat(owner.status()).isEmpty();
        owner.commit("echo newer > README.md");

        Owner.Printed rerun = owner.expect(0, "approve", first.id(), "--yes", "--apply");

        assertThat(rerun.json().get("grants").toString()).contains(rerun.id()).doesNotContain(first.id());
        assertThat(owner.shell("cat runs copy")).isEqualTo("run\nnewer\n");
        assertThat(first.worktree().resolve("runs")).hasContent("run");
        assertThat(first.worktree().resolve("copy")).doesNotExist();
    }

    @Test
    void theLineToPasteKeepsTheWorkAndMentionsRememberingWhereTheyCanBeHad() throws Exception {
        String working = owner.delegate(3, "echo run >> runs; ask 'touch a'").id();
        String discarded = owner.delegate(3, "touch b; ask 'touch a'").id();
        String idle = owner.delegate(3, "ask 'echo a > b'").id();
        owner.expect(0, "discard", discarded, "--yes");

        assertThat(owner.run("show", working).stdout()).contains(" --continue\n", "add --remember");
        assertThat(owner.run("show", idle).stdout())
                .contains("agent-bridge approve")
                .doesNotContain("--continue", "--remember");
        assertThat(owner.run("approvals").stdout())
                .contains(
                        "approve " + working.substring(0, 8) + " --continue\n",
                        "approve " + discarded.substring(0, 8) + "\n");
    }
}
