package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Refusing, discarding and pruning a task's changes. */
@NeedsSh
class ReviewTest {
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
    void aTaskWithNoChangesIsNotApplied() throws Exception {
        assertThat(owner.refusalOf(owner.runWell("true"))).containsExactly(Obstacle.Kind.NO_CHANGES);
    }

    @Test
    void aWorktreeReplacedByALinkIsNeitherReadNorEmptied() throws Exception {
        Task task = owner.run(
                Ending.FAILED,
                owner.request("here=$PWD; cd ..; rm -rf \"$here\"; ln -s '" + owner.project + "' \"$here\""));

        owner.bridge.changes().discard(task.id());

        assertThat(task.changes()).isEmpty();
        assertThat(owner.project.resolve("README.md")).exists();
        assertThat(task.worktree().orElseThrow().getParent()).isEmptyDirectory();
    }

    @Test
    void aTaskCanBeDiscardedAfterItsRepositoryIsGone() throws Exception {
        Task task = owner.runWell("touch a");
        owner.shell("rm -rf .git");

        owner.bridge.changes().discard(task.id());

        assertThat(task.worktree().orElseThrow()).doesNotExist();
    }

    @Test
    void pruneDropsAnAppliedTasksRefAndKeepsUnappliedWork() throws Exception {
        Task applied = owner.runAndApply("touch a");
        Task unapplied = owner.runWell("touch b");
        assertThat(owner.shell("git for-each-ref")).contains(applied.id());

        try (AgentBridge bridge = owner.builder().open()) {
            bridge.tasks().prune(Duration.ZERO);
        }

        assertThat(owner.shell("git for-each-ref")).contains(unapplied.id()).doesNotContain(applied.id());
    }
}
