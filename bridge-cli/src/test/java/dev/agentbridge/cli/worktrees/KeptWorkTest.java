package dev.agentbridge.cli.worktrees;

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
    void filesFromSetupAndIgnoredOnesAreNoLaterEdits() throws Exception {
        owner.commit("echo built > .gitignore");
        owner.configure(Map.of("setup", List.of("echo more >> README.md; touch prepared")));
        Owner.Printed task = owner.delegate("touch a");
        Files.createFile(task.worktree().resolve("built"));
        owner.shell(COLLECT);

        assertThat(owner.run("apply", task.id()).expect(0).stderr()).doesNotContain("warning");
        assertThat(task.worktree()).doesNotExist();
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
    void aFreezeThatFailsAgainSaysWhy() throws Exception {
        Owner.Printed task = owner.delegate(1, "rm -rf \"$PWD\"");

        assertThat(owner.run("diff", task.id()).expect(1).stderr()).contains("could not be frozen", "removed");
        assertThat(owner.refusalOf(task)).containsExactly("not_completed");
        owner.expect(0, "discard", task.id(), "--yes");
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
