package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    @Test
    void noGrantIsInherited() throws Exception {
        Owner.Printed granted =
                owner.expect(0, "approve", owner.delegate(3, "ask 'touch a'").id(), "--yes");

        Owner.Printed followUp = owner.delegate(3, "ask 'touch a'", "--from", granted.id());

        assertThat(followUp.json().get("grants")).isEmpty();
        assertThat(owner.expect(0, "approve", followUp.id(), "--yes").changes()).containsExactly("a");
    }

    @Test
    void theScopeCheckCoversTheWholeChain() throws Exception {
        Owner.Printed first = owner.delegate(7, "touch a stray", "--owns", "a");

        assertThat(owner.delegate(7, "echo more > a", "--from", first.id()).each("/out_of_scope", ""))
                .containsExactly("stray");
        assertThat(owner.delegate(7, "touch b", "--from", first.id(), "--owns", "b")
                        .each("/out_of_scope", ""))
                .containsExactly("a", "stray");
        owner.shell("echo mine > stray");
        owner.delegate("rm stray", "--from", first.id(), "--apply");
        assertThat(owner.shell("cat a stray")).isEqualTo("mine\n");
    }

    @Test
    void theVerifyCommandIsInheritedUnlessAnotherIsGiven() throws Exception {
        Owner.Printed first = owner.delegate(7, "touch a", "--verify", "test -f b");

        owner.delegate(7, "touch c", "--from", first.id());
        owner.delegate(0, "touch c", "--from", first.id(), "--verify", "test -f c");
        owner.delegate(0, "touch b", "--from", first.id());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFollowUpOfAnAppliedTaskHasOnlyItsOwnChanges(boolean committed) throws Exception {
        Owner.Printed first =
                owner.delegate("echo one > a; touch b; rm README.md; mkdir README.md; touch README.md/c", "--apply");
        if (committed) {
            owner.commit("");
        }

        Owner.Printed second = owner.delegate("echo two >> a; touch README.md/d", "--from", first.id(), "--apply");

        assertThat(second.changes()).containsExactly("README.md/d", "a");
        assertThat(owner.project.resolve("a")).hasContent("one\ntwo");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatAFollowUpUndidIsUndoneWhenTheEarlierTaskWasAppliedMeanwhile(boolean committed) throws Exception {
        Owner.Printed first = owner.delegate("echo one > a; touch mistake; echo mistake >> README.md");
        Owner.Printed second =
                owner.delegate("echo two >> a; rm mistake; echo 'A project.' > README.md", "--from", first.id());
        Owner.Printed narrow =
                owner.delegate("rm mistake; echo 'A project.' > README.md", "--from", first.id(), "--owns", "a");
        owner.apply(first);
        if (committed) {
            owner.commit("");
        }

        assertThat(owner.refusalOf(narrow)).containsExactly("out_of_scope");
        owner.apply(second);

        assertThat(owner.shell("ls; cat README.md a").lines())
                .containsExactly("README.md", "a", "A project.", "one", "two");
    }

    @Test
    void aFollowUpOutlivesTheDiscardOfItsEarlierTask() throws Exception {
        Owner.Printed first = owner.delegate("touch a");
        Owner.Printed second = owner.delegate("touch b", "--from", first.id());
        owner.expect(0, "discard", first.id(), "--yes");
        owner.shell("git gc -q --prune=now");

        assertThat(owner.delegate(2, "true", "--from", first.id()).text("/error/message"))
                .contains("no changes to start from");
        owner.apply(second);
        assertThat(owner.status()).containsExactly("?? a", "?? b");
    }
}
