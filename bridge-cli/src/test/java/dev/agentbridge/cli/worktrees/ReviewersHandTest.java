package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Amending a task, and applying a part of it. */
@NeedsSh
class ReviewersHandTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void amendTakesTheOwnersEditsAndChecksThemAgain() throws Exception {
        Owner.Printed task =
                owner.delegate(7, "echo wrong > a; touch stray", "--owns", "a", "--verify", "grep -q right a");
        owner.commit("touch unrelated");
        Files.writeString(task.worktree().resolve("a"), "right\n");

        Owner.Printed once = owner.expect(7, "amend", task.id());
        assertThat(once.text("/verify/passed")).isEqualTo("true");
        assertThat(once.each("/out_of_scope", "")).containsExactly("stray");

        Files.delete(task.worktree().resolve("stray"));
        assertThat(owner.expect(0, "amend", task.id()).warnings()).isEmpty();
        owner.apply(task);
        assertThat(owner.shell("cat a; git worktree list | wc -l").lines().map(String::strip))
                .containsExactly("right", "1");
        assertThat(owner.expect(0, "decisions").each("", "/action"))
                .containsExactlyInAnyOrder("amend", "amend", "apply");
        assertThat(owner.expect(7, "amend", task.id()).text("/error/code")).isEqualTo("already_decided");
    }

    @Test
    void withoutItsWorktreeATaskIsNotAmendedAndKeepsItsChanges() throws Exception {
        Owner.Printed task = owner.delegate("touch a");
        owner.shell("rm -rf '" + task.worktree() + "'");

        assertThat(owner.expect(2, "amend", task.id()).text("/error/message")).contains("no worktree");
        owner.apply(task);
    }

    @Test
    void aStrayFileCostsNoFurtherRun() throws Exception {
        Machine.Result run = owner.run("delegate", "touch a scratch.txt", "--owns", "a", "--verify", "test -f a")
                .expect(7);
        String id = owner.expect(0, "tasks").text("/0/id");
        assertThat(run.stdout()).contains("agent-bridge apply " + id.substring(0, 8) + " --exclude scratch.txt");

        Owner.Printed rest = owner.expect(0, "apply", id, "--exclude", "scratch.txt", "--exclude", "*.log");

        assertThat(owner.status()).containsExactly("?? a");
        assertThat(rest.changes()).containsExactly("scratch.txt");
        assertThat(rest.each("/applied_paths", "")).containsExactly("a");
        assertThat(rest.json().get("applied_at").isNull()).isTrue();
        assertThat(owner.expect(0, "diff", id).each("", "/path")).containsExactly("scratch.txt");
        assertThat(owner.refusalOf(rest)).containsExactly("out_of_scope");
        owner.expect(0, "discard", id, "--yes");
        assertThat(owner.status()).containsExactly("?? a");
    }

    @Test
    void verifyJudgesThePartAndNotTheWhole() throws Exception {
        Owner.Printed passed = owner.delegate("touch code helper", "--verify", "test ! -f code || test -f helper");
        Owner.Printed failed = owner.delegate(7, "touch good bad", "--verify", "test ! -f bad");

        assertThat(owner.expect(7, "apply", passed.id(), "code").each("/apply/obstacles", "/kind"))
                .containsExactly("verify_failed");
        assertThat(owner.status()).isEmpty();
        assertThat(owner.expect(0, "apply", failed.id(), "good", "--check").changes())
                .containsExactly("bad", "good");
        assertThat(owner.run("apply", failed.id(), "good").expect(0).stdout())
                .contains("Applied 1 file", "keeps 1 file");
        assertThat(owner.refusalOf(failed)).containsExactly("verify_failed");
        assertThat(owner.status()).containsExactly("?? good");
    }

    @Test
    void aPathThatNamesNoChangeOrHalfOfOneIsRefused() throws Exception {
        Owner.Printed task = owner.delegate("touch scratch.txt; rm README.md; mkdir README.md; touch README.md/c");

        assertThat(owner.expect(2, "apply", task.id(), "--exclude", "scrach.txt")
                        .text("/error/message"))
                .contains("no change at scrach.txt");
        assertThat(owner.expect(2, "apply", task.id(), "*.java").text("/error/message"))
                .contains("no change at *.java");
        assertThat(owner.expect(2, "apply", task.id(), "README.md/c", "--branch", "x")
                        .text("/error/message"))
                .contains("takes the place of README.md");
        assertThat(owner.expect(7, "apply", task.id(), "--exclude", ".").text("/apply/obstacles/0/kind"))
                .isEqualTo("no_changes");
        owner.apply(task);
    }

    @Test
    void theDiffNotesOnlyMixedLineEndingsThatAreNew() throws Exception {
        owner.commit("printf 'a\\r\\n' > dos; printf 'a\\r\\n' > kept; printf 'a\\r\\nb\\n' > mixed");
        Owner.Printed task =
                owner.delegate("echo b >> dos; printf 'b\\r\\n' >> kept; echo c >> mixed; printf 'a\\nb\\r\\n' > new");

        assertThat(owner.expect(0, "diff", task.id()).each("", "/path")).containsExactly("dos", "kept", "mixed", "new");
        assertThat(owner.expect(0, "diff", task.id()).json().findValues("notes"))
                .extracting(notes -> notes.path(0).asText())
                .containsExactly("mixed line endings", "", "", "mixed line endings");
    }
}
