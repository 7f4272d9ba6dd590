package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a prompt says besides the task. */
@NeedsSh
class BriefingTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void continuingResumesTheConversationOnTheSameProfileOnly() throws Exception {
        String script = "echo \"in ${CONVERSATION:-none}\"";
        Owner.Printed first = owner.delegate("echo '@conversation one'; touch a", "--agent", "other");

        Owner.Printed resumed = owner.delegate(script, "--from", first.id(), "--continue");
        Owner.Printed elsewhere = owner.delegate(script, "--from", first.id(), "--continue", "--agent", "shell");

        assertThat(resumed.text("/agent")).isEqualTo("other");
        assertThat(resumed.text("/response")).isEqualTo("in one");
        assertThat(resumed.warnings()).isEmpty();
        assertThat(elsewhere.text("/response")).isEqualTo("in none");
        assertThat(elsewhere.warnings()).singleElement().asString().contains("a new conversation");
        assertThat(owner.delegate(script, "--from", first.id(), "--agent", "other")
                        .text("/response"))
                .isEqualTo("in none");
        assertThat(owner.delegate(2, script, "--continue").text("/error/message"))
                .contains("--from");
    }

    @Test
    void theFirstFailureOfALongOutputIsKeptInLinesAtTheEndAtApplyAndForAFollowUp() throws Exception {
        owner.commit("""
                cat > check <<'END'
                test -f a && test -f b || exit 0
                seq -f 'compiling %g' 20000
                echo 'PagerTest > lastPage FAILED'; echo '    expected 3 but was 2'
                seq -f 'cleaning %g' 20000
                echo 'BUILD FAILED'; exit 1
                END""");
        String shown = "  | PagerTest > lastPage FAILED\n  |     expected 3 but was 2\n";
        assertThat(owner.run("delegate", "touch a b", "--verify", "sh check")
                        .expect(7)
                        .stdout())
                .contains(shown, "  | BUILD FAILED");

        Owner.Printed task = owner.delegate("touch a", "--verify", "sh check");
        owner.commit("touch b");

        assertThat(owner.run("apply", task.id()).expect(7).stdout())
                .contains(shown, "  | BUILD FAILED", "--onto HEAD")
                .hasSizeLessThan(5000);
        owner.delegate(7, Owner.savingPrompt("true"), "--from", task.id(), "--onto", "HEAD");
        assertThat(owner.prompt(0)).contains("| PagerTest > lastPage FAILED\n");
    }
}
