package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing that the agent or the owner made is lost on the way to an apply. */
@NeedsSh
class KeptWorkTest {
    private static final String COLLECT = "git reflog expire --expire=now --all; git gc -q --prune=now";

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
    void theAgentsEditToAFileThatSetupMadeIsNamed() throws Exception {
        owner.configure(Map.of("setup", List.of("echo 1 > lock; touch other")));

        assertThat(owner.runWell("echo 2 > lock").warnings())
                .singleElement()
                .asString()
                .endsWith("worktree: lock");
    }

    @Test
    void aBrokenBranchKeepsNoTaskFromRunning() throws Exception {
        owner.shell("printf '%040d\\n' 1 > .git/refs/heads/broken");

        assertThat(owner.runAndApply("touch a").warnings()).isEmpty();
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

        assertThat(owner.runAndApply(script).changes()).extracting(Change::path).containsExactly(file);
        assertThat(owner.project.resolve(file)).content(UTF_8).endsWith("more\n");
    }

    @Test
    void aTrackedFileReplacedByANamedPipeIsADeletionWithAWarning() throws Exception {
        Task task = owner.runWell("rm README.md; mkfifo README.md");

        assertThat(task.changes()).extracting(Change::kind).containsExactly(Change.Kind.DELETED);
        assertThat(task.warnings()).singleElement().asString().contains("named pipes", "README.md");
    }

    @Test
    void changesThatWereFrozenLateAreStillVerified() throws Exception {
        Task task = whileTheRepositoryIsAway("test ! -e a");

        assertThat(owner.refusalOf(task)).containsExactly(Obstacle.Kind.VERIFY_FAILED);
        assertThat(owner.bridge
                        .tasks()
                        .get(task.id())
                        .verification()
                        .orElseThrow()
                        .exitCode())
                .hasValue(1);
    }

    @Test
    void garbageCollectionDuringTheRunTakesNothingThatTheTaskNeeds() throws Exception {
        owner.shell("echo uncommitted > mine");
        owner.configure(Map.of("setup", List.of("echo more >> README.md")));

        Task task = owner.runAndApply(
                owner.request("git reset -q --soft main; touch a; " + COLLECT).includeUncommitted(true));

        assertThat(task.changes()).extracting(Change::path).containsExactly("a");
        assertThat(owner.status()).containsExactly("?? a", "?? mine");
    }

    @Test
    void theOwnersOwnCommitDuringARunIsNotTakenForAMovedBranch() throws Exception {
        owner.shell("git branch other");
        Task task = owner.runWell("cd '" + owner.project
                + "'; git -c user.name=O -c user.email=o@localhost commit -q --allow-empty -m more");

        assertThat(task.warnings()).singleElement().asString().contains("main checkout changed");
        assertThat(owner.shell("git for-each-ref refs/agent-bridge")).hasLineCount(1);
    }

    /** A task that writes the file {@code a}, and whose freeze fails for a reason that has passed. */
    private Task whileTheRepositoryIsAway(String verify) throws Exception {
        Path away = owner.machine.root.resolve("away");
        Task task = owner.run(
                Ending.FAILED,
                owner.request("touch a; mv '" + owner.project + "' '" + away + "'")
                        .verify(verify));
        assertThat(task.failure().orElseThrow().message()).contains("could not be frozen");
        Files.move(away, owner.project);
        return task;
    }
}
