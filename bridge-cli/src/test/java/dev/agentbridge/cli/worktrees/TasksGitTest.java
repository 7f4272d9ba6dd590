package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A task's git outside the sandbox. */
@NeedsSh
class TasksGitTest extends TasksGitContract {
    @Override
    boolean isSandboxed() {
        return false;
    }

    @Test
    void aStashThatTheOwnerMakesDuringTheRunStaysTheOwners() throws Exception {
        Owner.Printed task = owner.delegate(
                "(cd '" + owner.project + "'; echo mine > README.md; git stash -q); git stash; git stash pop || true");

        assertThat(task.changes()).isEmpty();
        assertThat(owner.shell("git stash list")).hasLineCount(1);
    }

    @Test
    void whatTheOwnerStashesInTheWorktreeOutlastsTheApply() throws Exception {
        Owner.Printed task = owner.delegate("true > a");
        owner.shell("cd '" + task.worktree() + "'; echo mine > README.md; git stash -q");

        assertThat(owner.run("apply", task.id()).expect(0).stderr()).contains("git stash apply");
    }

    @Test
    void aFilterThatOpensTheFileItselfFailsTheFreezeAndKeepsTheWork() throws Exception {
        owner.commit("git config filter.odd.clean 'cat %f'; echo 'README.md filter=odd' > .gitattributes");

        Owner.Printed task = owner.delegate(1, "echo new > README.md");

        assertThat(task.text("/failure/message")).contains("must read its input");
        assertThat(task.worktree().resolve("README.md")).hasContent("new");
    }

    @Test
    void whatGitRunsInThisRepositoryIsOwnedOnlyByName() throws Exception {
        owner.commit(
                "mkdir tools scripts; touch tools/check scripts/linked scripts/plain shared.config;"
                        + " git config include.path ../shared.config; git config core.hooksPath tools; ln -s ../scripts/linked tools/pre-push");
        String edit = "for file in tools/new scripts/linked scripts/plain shared.config; do echo '#' > $file; done;"
                + " mkdir .vscode .husky; touch .vscode/tasks.json .husky/pre-commit .envrc mise.local.toml a.code-workspace";

        assertThat(owner.delegate(7, edit).each("/out_of_scope", ""))
                .containsExactlyInAnyOrder(
                        "tools/new",
                        "scripts/linked",
                        "shared.config",
                        ".vscode/tasks.json",
                        ".husky/pre-commit",
                        ".envrc",
                        "mise.local.toml",
                        "a.code-workspace");
        owner.delegate("touch tools/new", "--owns", "tools");
    }

    @Test
    void aLinkedWorktreeOfAnEarlierVersionIsAmendedAppliedAndUnlisted() throws Exception {
        owner.commit("echo lib > .gitignore");
        Owner.Printed task = owner.delegate("touch a");
        Path notes = owner.machine.state.resolve("isolation").resolve(task.id());
        owner.shell(
                "rm -r '%1$s' '%2$s'/repository-*; git worktree add -q --detach '%1$s'; cd '%1$s'; touch a lib; git add -f lib"
                        .formatted(task.worktree(), notes));
        Path spare = Files.createDirectories(owner.machine.state.resolve("spares/0-0/files"));

        assertThat(owner.expect(0, "amend", task.id()).changes()).containsExactly("a", "lib");
        owner.apply(task);

        assertThat(owner.shell("git worktree list")).hasLineCount(1);
        assertThat(spare).doesNotExist();
    }
}
