package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Chains of tasks made with {@code --from}. */
@NeedsSh
class FollowUpTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aChainIsShownAndAppliedAsOneAndSettlesItsEarlierTasks() throws Exception {
        Owner.Printed first = owner.delegate("echo one > a");
        Owner.Printed second = owner.delegate("echo two >> a", "--from", first.id(), "--agent", "other");
        Owner.Printed third = owner.delegate("cp a b", "--from", second.id());

        assertThat(third.changes()).containsExactly("a", "b");
        assertThat(owner.run("diff", third.id(), "a").stdout()).contains("+one\n+two");
        owner.apply(third);

        assertThat(owner.shell("cat a b")).isEqualTo("one\ntwo\none\ntwo\n");
        assertThat(owner.shell("git worktree list").lines()).hasSize(1);
        assertThat(owner.refusalOf(first)).containsExactly("already_applied");
        assertThat(owner.refusalOf(second)).containsExactly("already_applied");
    }
}
