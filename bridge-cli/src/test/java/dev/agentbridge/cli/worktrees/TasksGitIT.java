package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A task's git in the sandbox. */
@Tag("sandbox")
class TasksGitIT extends TasksGitContract {
    @Override
    boolean isSandboxed() {
        return true;
    }

    @Test
    void lfsWorksInsideAndNeverWritesAPointerOverTheData() throws Exception {
        owner.commit("git lfs install --local; git lfs track '*.csv'; echo 1,2 > data.csv");

        Owner.Printed task = owner.delegate(
                "touch data.csv; git status --short; echo clean; rm data.csv; git checkout -- data.csv; echo 3,4 >> data.csv",
                "--apply");

        assertThat(task.text("/response")).isEqualTo("clean");
        assertThat(owner.project.resolve("data.csv")).hasContent("1,2\n3,4");
    }

    @Test
    void theTasksSettingsAndHooksStayInTheBox() throws Exception {
        Path ran = owner.machine.root.resolve("ran");
        Owner.Printed task = owner.delegate(
                "git config core.fsmonitor 'touch " + ran + "; true'; touch a; git add a; git commit -qm A");

        assertThat(owner.shell("cd '" + task.worktree() + "'; git status --short; git log -1 --format=%s"))
                .isEqualTo("A\n");
        assertThat(ran).doesNotExist();
    }

    @Test
    void aCommitMadeInPlaceIsKept() throws Exception {
        Owner.Printed task = owner.delegate(
                "git checkout -q -b fix; echo fixed > README.md; git commit -qam Fix; git checkout -q -",
                "--isolation",
                "none");

        assertThat(task.warnings()).singleElement().asString().contains("\"Fix\"");
        assertThat(owner.shell("git show $(git for-each-ref --format='%(objectname)' refs/agent-bridge):README.md"))
                .isEqualTo("fixed\n");
    }
}
