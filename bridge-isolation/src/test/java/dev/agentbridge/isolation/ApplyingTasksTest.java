package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the bridge checks again when it applies a task. */
@NeedsSh
class ApplyingTasksTest {
    private ScriptedOwner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoTasksThatMergeCleanlyIntoBrokenCodeAreCaught(boolean firstIsCommitted) throws Exception {
        owner.commit("echo 'greet() { :; }' > lib.sh; echo '. ./lib.sh; greet' > main.sh");
        String verify = "for script in *.sh; do sh -e $script || exit; done";
        Task rename = owner.run(owner.request("echo 'hello() { :; }' > lib.sh; echo '. ./lib.sh; hello' > main.sh")
                .verify(verify));
        Task caller =
                owner.run(owner.request("echo '. ./lib.sh; greet' > second.sh").verify(verify));

        assertThat(owner.apply(rename, firstIsCommitted ? ApplyOptions.asCommit() : ApplyOptions.toCheckout()))
                .isEmpty();

        assertThat(owner.apply(caller, ApplyOptions.toCheckout())).containsExactly(Obstacle.Kind.VERIFY_FAILED);
        assertThat(owner.machine.project.resolve("second.sh")).doesNotExist();
    }

    @Test
    void verifyRunsAgainOnlyWhenTheCheckoutHasMoved() throws Exception {
        String count = "echo ran >> \"$HOME/runs\"";

        owner.apply(owner.run(owner.request("touch a").verify(count)), ApplyOptions.toCheckout());
        assertThat(owner.machine.home.resolve("runs")).hasContent("ran");

        owner.apply(owner.run(owner.request("touch b").verify(count)), ApplyOptions.toCheckout());
        assertThat(owner.machine.home.resolve("runs")).hasContent("ran\nran\nran");
    }

    @Test
    void aCommitHasToPassWithoutTheCheckoutsOtherEdits() throws Exception {
        owner.shell("touch helper");
        Task task = owner.run(owner.request("touch a").includeUncommitted(true).verify("test -f helper"));

        assertThat(owner.apply(task, ApplyOptions.asCommit())).containsExactly(Obstacle.Kind.VERIFY_FAILED);
        assertThat(owner.shell("git status --short")).isEqualTo("?? helper\n");
    }

    @Test
    void aConflictNamesItsRemedy() throws Exception {
        Task task = owner.run(owner.request("echo theirs > README.md"));
        owner.commit("echo mine > README.md");

        assertThat(((ApplyResult.Refused) owner.bridge.changes().apply(task.id())).obstacles())
                .flatExtracting(Obstacle::remedies)
                .containsExactly(Remedy.MERGE_ONTO_HEAD);
    }
}
