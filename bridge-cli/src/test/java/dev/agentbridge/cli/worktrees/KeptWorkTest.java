package dev.agentbridge.cli.worktrees;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing that the agent or the owner made is lost on the way to an apply. */
@NeedsSh
class KeptWorkTest {
    private static final String COLLECT = "git reflog expire --expire=now --all; git gc -q --prune=now";

    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void laterEditsAreNamedAndKeepTheirWorktree() throws Exception {
        Owner.Printed task = owner.delegate("echo frozen > a");
        Files.writeString(task.worktree().resolve("a"), "later\n");
        Files.writeString(task.worktree().resolve("added"), "later\n");

        assertThat(owner.run("diff", task.id()).expect(0).stderr()).contains("a, added");
        assertThat(owner.run("apply", task.id(), "--check").expect(0).stderr()).contains("a, added");
        assertThat(owner.delegate("touch b", "--from", task.id()).warnings())
                .anyMatch(warning -> warning.contains("a, added"));
        assertThat(owner.run("apply", task.id()).expect(0).stderr()).contains("a, added");
        assertThat(owner.run("prune", "--older-than", "0").expect(0).stderr()).contains("a, added");

        assertThat(owner.project.resolve("a")).hasContent("frozen");
        assertThat(owner.expect(0, "show", task.id()).worktree().resolve("added"))
                .hasContent("later");
        owner.shell("rm -r '" + task.worktree() + "'");
        assertThat(owner.expect(0, "prune", "--older-than", "0").each("/removed", ""))
                .containsExactly(task.id());
    }

    @Test
    void editsInTheWorktreeOfATaskThatChangedNothingAreNeitherPrunedNorDiscardedUnasked() throws Exception {
        Owner.Printed task = owner.delegate("true");
        Files.writeString(task.worktree().resolve("mine"), "later\n");

        assertThat(owner.expect(0, "prune", "--older-than", "0").each("/removed", ""))
                .isEmpty();
        owner.run("discard", task.id()).expect(2);

        assertThat(task.worktree().resolve("mine")).exists();
    }

    @Test
    void applyingAFollowUpKeepsAnEarlierWorktreeThatWasEdited() throws Exception {
        Owner.Printed first = owner.delegate("touch a");
        Owner.Printed second = owner.delegate("touch b", "--from", first.id());
        Files.writeString(first.worktree().resolve("mine"), "later\n");

        assertThat(owner.run("apply", second.id()).expect(0).stderr()).contains(first.id());

        assertThat(first.worktree().resolve("mine")).exists();
        assertThat(second.worktree()).doesNotExist();
    }

    @Test
    void aLaterEditToAFileThatSetupMadeKeepsTheWorktree() throws Exception {
        owner.configure(Map.of("setup", List.of("echo X=0 > local.env")));
        Owner.Printed task = owner.delegate("touch a");
        Files.writeString(task.worktree().resolve("local.env"), "mine\n");

        assertThat(owner.run("apply", task.id()).expect(0).stderr()).contains("local.env");
        assertThat(task.worktree().resolve("local.env")).hasContent("mine");
    }

    @Test
    void theAgentsEditToAFileThatSetupMadeIsNamed() throws Exception {
        owner.configure(Map.of("setup", List.of("echo 1 > lock; touch other")));

        assertThat(owner.delegate("echo 2 > lock").warnings())
                .singleElement()
                .asString()
                .endsWith("worktree: lock");
    }

    @Test
    void aBrokenBranchKeepsNoTaskFromRunning() throws Exception {
        owner.shell("printf '%040d\\n' 1 > .git/refs/heads/broken");

        assertThat(owner.delegate("touch a", "--apply").warnings()).isEmpty();
    }

    @Test
    void filesFromSetupAndIgnoredOnesAreNoLaterEdits() throws Exception {
        owner.commit("echo built > .gitignore");
        owner.configure(Map.of("setup", List.of("echo more >> README.md; touch prepared")));
        Owner.Printed task = owner.delegate("touch a");
        Files.createFile(task.worktree().resolve("built"));
        owner.shell(COLLECT);

        assertThat(owner.run("apply", task.id()).expect(0).stderr()).doesNotContain("warning");
        assertThat(task.worktree()).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "echo more >> docs/d.txt; chmod 644 docs | docs/d.txt",
                "mkdir -p new/inner; echo more > new/inner/f; chmod 000 new/inner new | new/inner/f",
                "echo more > f; chmod 000 f | f",
                "echo more > docs/f; mkfifo docs/.gitignore; chmod 555 docs | docs/f"
            })
    void whatTheAgentMadeUnreadableIsAppliedAllTheSame(String script, String file) throws Exception {
        owner.commit("mkdir docs; echo text > docs/d.txt");

        assertThat(owner.delegate(script, "--apply").changes()).containsExactly(file);
        assertThat(owner.project.resolve(file)).content(UTF_8).endsWith("more\n");
    }

    @Test
    void aTrackedFileReplacedByANamedPipeIsADeletionWithAWarning() throws Exception {
        Owner.Printed task = owner.delegate("rm README.md; mkfifo README.md");

        assertThat(task.each("/changes", "/kind")).containsExactly("deleted");
        assertThat(task.warnings()).singleElement().asString().contains("named pipes", "README.md");
    }

    @Test
    void filesTooDeepForGitAreWarnedOfAndCanBeDiscarded() throws Exception {
        Owner.Printed task = owner.delegate(
                "touch a; mkdir deep; touch deep/f; for i in $(seq 30); do mkdir outer; mv deep outer/$(printf %0200d 0); mv outer deep; done");

        assertThat(task.warnings()).singleElement().asString().contains("too long");
        owner.expect(0, "discard", task.id(), "--yes");
        owner.expect(0, "prune", "--older-than", "0");
        assertThat(owner.machine.state.resolve("worktrees")).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"diff ID", "apply ID", "delegate true --from ID", "export ID --output ../task.zip"})
    void theNextCommandThatNeedsTheChangesFreezesAgain(String command) throws Exception {
        Owner.Printed task = whileTheRepositoryIsAway("true");

        owner.run(command.replace("ID", task.id()).split(" ", -1)).expect(0);

        Owner.Printed now = owner.expect(0, "show", task.id());
        assertThat(now.changes()).containsExactly("a");
        assertThat(now.text("/status")).isEqualTo("completed");
        assertThat(now.warnings()).noneMatch(warning -> warning.contains("could not be frozen"));
    }

    @Test
    void changesThatWereFrozenLateAreStillVerified() throws Exception {
        Owner.Printed task = whileTheRepositoryIsAway("test ! -e a");

        assertThat(owner.refusalOf(task)).containsExactly("verify_failed");
        assertThat(owner.expect(0, "show", task.id()).text("/verify/exit_code")).isEqualTo("1");
    }

    @Test
    void aFreezeThatFailsAgainSaysWhy() throws Exception {
        Owner.Printed task = owner.delegate(1, "rm -rf \"$PWD\"");

        assertThat(owner.run("diff", task.id()).expect(1).stderr()).contains("could not be frozen", "removed");
        assertThat(owner.refusalOf(task)).containsExactly("not_completed");
        owner.expect(0, "discard", task.id(), "--yes");
    }

    @Test
    void garbageCollectionDuringTheRunTakesNothingThatTheTaskNeeds() throws Exception {
        owner.shell("echo uncommitted > mine");
        owner.configure(Map.of("setup", List.of("echo more >> README.md")));

        Owner.Printed task =
                owner.delegate("git reset -q --soft main; touch a; " + COLLECT, "--include-uncommitted", "--apply");

        assertThat(task.changes()).containsExactly("a");
        assertThat(owner.status()).containsExactly("?? a", "?? mine");
    }

    @Test
    void theOwnersOwnCommitDuringARunIsNotTakenForAMovedBranch() throws Exception {
        owner.shell("git branch other");
        Owner.Printed task = owner.delegate("cd '" + owner.project
                + "'; git -c user.name=O -c user.email=o@localhost commit -q --allow-empty -m more");

        assertThat(task.warnings()).singleElement().asString().contains("main checkout changed");
        assertThat(owner.shell("git for-each-ref refs/agent-bridge")).hasLineCount(1);
    }

    @Test
    void discardingAnAppliedTaskChangesNothing() throws Exception {
        Owner.Printed task = owner.delegate("echo work > a", "--apply");

        assertThat(owner.run("discard", task.id()).expect(0).stdout())
                .contains("was applied")
                .doesNotContain("Discarded");

        assertThat(owner.expect(0, "show", task.id())
                        .json()
                        .path("discarded_at")
                        .isNull())
                .isTrue();
        assertThat(owner.run("diff", task.id()).expect(0).stdout()).contains("+work");
    }

    /** A task that writes the file {@code a}, and whose freeze fails for a reason that has passed. */
    private Owner.Printed whileTheRepositoryIsAway(String verify) throws Exception {
        Path away = owner.machine.root.resolve("away");
        Owner.Printed task =
                owner.delegate(1, "touch a; mv '" + owner.project + "' '" + away + "'", "--verify", verify);
        assertThat(task.text("/failure/message")).contains("could not be frozen");
        Files.move(away, owner.project);
        return task;
    }
}
