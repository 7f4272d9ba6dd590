package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.Rerun;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repositories and state that are not as the task left them. */
@NeedsSh
class DeadEndsTest {
    private ScriptedOwner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void commandsRunFromARenamedRepositoryFindItsTasks(boolean aCloneTakesTheOldPlace) throws Exception {
        Task applied = owner.runWell(owner.request("echo work > a")
                .verify("test -f a")
                .owns(List.of(owner.project.resolve("a").toString())));
        Task discarded = owner.runWell("touch b");
        Task refused = owner.run(Ending.NEEDS_APPROVAL, owner.request("touch c; ask true"));
        Path renamed = Files.move(owner.project, owner.machine.root.resolve("renamed"));
        Files.createDirectory(owner.project);
        owner.shell(aCloneTakesTheOldPlace ? "git clone -q --no-local ../renamed ." : "rmdir \"$PWD\"");

        try (AgentBridge bridge = owner.builder().workingDirectory(renamed).open()) {
            assertThat(bridge.changes().diff(applied.id())).hasSize(1);
            assertThat(bridge.changes().apply(applied.id()).passed()).isTrue();
            bridge.changes().discard(discarded.id());
            Task rerun = bridge.approvals()
                    .approve(refused.id(), Rerun.with(Grant.command("true")).continuing());

            assertThat(rerun.request().workspace()).isEqualTo(renamed);
            assertThat(rerun.changes()).extracting(Change::path).containsExactly("c");
        }
        assertThat(renamed.resolve("a")).hasContent("work");
        assertThat(renamed.resolve(".git/refs/agent-bridge").resolve(discarded.id()))
                .doesNotExist();
        assertThat(owner.machine
                        .start(owner.machine
                                .process(List.of("git", "status", "--short"))
                                .directory(refused.worktree().orElseThrow().toFile()))
                        .await()
                        .expect(0)
                        .stdout())
                .isEqualTo("?? c\n");
    }

    @Test
    void aCopyOfTheRepositoryDoesNotTakeItsTasksOver() throws Exception {
        Task task = owner.runWell("touch a");
        owner.shell("cp -R . ../copy");

        try (AgentBridge bridge = owner.builder()
                .workingDirectory(owner.machine.root.resolve("copy"))
                .open()) {
            bridge.changes().apply(task.id());
        }

        assertThat(owner.status()).containsExactly("?? a");
    }

    @Test
    void aFilterThatKeepsItsKeyInTheGitDirectoryWorksForTheBridgeAndForTheAgent() throws Exception {
        String rotate = "tr a-z $(cat \"$(git rev-parse --git-dir)/secret-key\" || echo)";
        owner.shell(
                "echo n-za-m > .git/secret-key; git config filter.rot.required true; for way in clean smudge; do git config filter.rot.$way '"
                        + rotate + "'; done");
        owner.commit("echo 'secret filter=rot' > .gitattributes; echo first > secret");

        owner.runAndApply(owner.request("grep -qx first secret; echo second >> secret; git add secret")
                .verify("grep -qx second secre*"));

        assertThat(owner.project.resolve("secret")).hasContent("first\nsecond");
        assertThat(owner.project.resolve(".git/secret-key")).exists();
    }
}
