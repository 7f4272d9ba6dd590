package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.Rerun;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where an approved re-run starts. */
@NeedsSh
class RerunTest {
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
    void aContinuedRunHasTheFirstRunsChangesAndConversationButOnlyItsOwnGrant() throws Exception {
        Task first = owner.run(
                Ending.NEEDS_APPROVAL,
                owner.request(
                        "echo \"${CONVERSATION:+resumed} $GRANTED\" >> runs; test -f a || ask 'touch a'; ask 'touch b'"));

        Task second = owner.approve(
                Ending.NEEDS_APPROVAL, first.id(), Rerun.withDefaults().continuing());
        Task third = owner.applyWell(owner.approve(
                Ending.WELL,
                second.id(),
                Rerun.with(Grant.parse("command:touch b")).continuing()));

        assertThat(third.warnings()).isEmpty();
        assertThat(owner.status()).containsExactly("?? a", "?? b", "?? runs");
        assertThat(owner.project.resolve("runs")).hasContent(" \nresumed touch a\nresumed touch b\n");
    }

    @Test
    void anAgentThatStartsANewConversationIsReported() throws Exception {
        Task first = owner.run(Ending.NEEDS_APPROVAL, owner.request("echo \"@conversation new-$$\"; ask true"));

        assertThat(owner.approve(Ending.WELL, first.id(), Rerun.withDefaults().continuing())
                        .warnings())
                .singleElement()
                .asString()
                .contains("did not resume");
    }
}
