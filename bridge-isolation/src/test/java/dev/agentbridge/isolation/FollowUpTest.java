package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.Rerun;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Chains of tasks made with {@link TaskRequest#from}. */
@NeedsSh
class FollowUpTest {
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
    void noGrantIsInherited() throws Exception {
        Task granted = owner.approve(
                Ending.WELL,
                owner.run(Ending.NEEDS_APPROVAL, owner.request("ask 'touch a'")).id(),
                Rerun.withDefaults());

        Task followUp =
                owner.run(Ending.NEEDS_APPROVAL, owner.request("ask 'touch a'").from(granted.id()));

        assertThat(followUp.grants()).isEmpty();
        assertThat(owner.approve(Ending.WELL, followUp.id(), Rerun.withDefaults())
                        .changes())
                .extracting(Change::path)
                .containsExactly("a");
    }

    @Test
    void theScopeCheckCoversTheWholeChain() throws Exception {
        Task first =
                owner.run(Ending.HELD_BY_CHECKS, owner.request("touch a stray").owns(List.of("a")));

        assertThat(owner.run(
                                Ending.HELD_BY_CHECKS,
                                owner.request("echo more > a").from(first.id()))
                        .outOfScope())
                .containsExactly("stray");
        assertThat(owner.run(
                                Ending.HELD_BY_CHECKS,
                                owner.request("touch b").from(first.id()).owns(List.of("b")))
                        .outOfScope())
                .containsExactly("a", "stray");
        owner.shell("echo mine > stray");
        owner.runAndApply(owner.request("rm stray").from(first.id()));
        assertThat(owner.shell("cat a stray")).isEqualTo("mine\n");
    }

    @Test
    void theVerifyCommandIsInheritedUnlessAnotherIsGiven() throws Exception {
        Task first = owner.run(Ending.HELD_BY_CHECKS, owner.request("touch a").verify("test -f b"));

        owner.run(Ending.HELD_BY_CHECKS, owner.request("touch c").from(first.id()));
        owner.runWell(owner.request("touch c").from(first.id()).verify("test -f c"));
        owner.runWell(owner.request("touch b").from(first.id()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFollowUpOfAnAppliedTaskHasOnlyItsOwnChanges(boolean committed) throws Exception {
        Task first = owner.runAndApply("echo one > a; touch b; rm README.md; mkdir README.md; touch README.md/c");
        if (committed) {
            owner.commit("");
        }

        Task second = owner.runAndApply(
                owner.request("echo two >> a; touch README.md/d").from(first.id()));

        assertThat(second.changes()).extracting(Change::path).containsExactly("README.md/d", "a");
        assertThat(owner.project.resolve("a")).hasContent("one\ntwo");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatAFollowUpUndidIsUndoneWhenTheEarlierTaskWasAppliedMeanwhile(boolean committed) throws Exception {
        Task first = owner.runWell("echo one > a; touch mistake; echo mistake >> README.md");
        Task second = owner.runWell(owner.request("echo two >> a; rm mistake; echo 'A project.' > README.md")
                .from(first.id()));
        Task narrow = owner.runWell(owner.request("rm mistake; echo 'A project.' > README.md")
                .from(first.id())
                .owns(List.of("a")));
        owner.applyWell(first);
        if (committed) {
            owner.commit("");
        }

        assertThat(owner.refusalOf(narrow)).containsExactly(Obstacle.Kind.OUT_OF_SCOPE);
        owner.applyWell(second);

        assertThat(owner.shell("ls; cat README.md a").lines())
                .containsExactly("README.md", "a", "A project.", "one", "two");
    }

    @Test
    void aFollowUpOutlivesTheDiscardOfItsEarlierTask() throws Exception {
        Task first = owner.runWell("touch a");
        Task second = owner.runWell(owner.request("touch b").from(first.id()));
        owner.bridge.changes().discard(first.id());
        owner.shell("git gc -q --prune=now");

        assertThat(owner.rejectionOf(owner.request("true").from(first.id()))).contains("no changes to start from");
        owner.applyWell(second);
        assertThat(owner.status()).containsExactly("?? a", "?? b");
    }
}
