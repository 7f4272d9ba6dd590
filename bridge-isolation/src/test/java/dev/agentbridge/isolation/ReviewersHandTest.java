package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.ChangeReview;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Amending a task, and applying a part of it. */
@NeedsSh
class ReviewersHandTest {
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
    void anEditThatBreaksTheBuildLosesThePass() throws Exception {
        Task task = owner.runWell(owner.request("echo right > a").verify("grep -q right a"));
        Files.writeString(task.worktree().orElseThrow().resolve("a"), "wrong\n");

        owner.amend(task.id(), Ending.HELD_BY_CHECKS);

        assertThat(owner.refusalOf(task)).containsExactly(Obstacle.Kind.VERIFY_FAILED);
    }

    @Test
    void editsAmendedAfterAFollowUpBeganAreNotSettledByIt() throws Exception {
        Task first = owner.runWell("touch a");
        Task second = owner.runWell(owner.request("touch b").from(first.id()));
        Files.writeString(first.worktree().orElseThrow().resolve("mine"), "by hand\n");
        owner.amend(first.id(), Ending.WELL);

        assertThat(owner.applyWell(second.id(), ApplyOptions.toCheckout()).warnings())
                .singleElement()
                .asString()
                .contains("was amended");
        owner.commit("");
        owner.applyWell(first);

        assertThat(owner.status()).containsExactly("?? mine");
    }

    @Test
    void aPartIsAllOrNothingAndTheLastOneSettlesTheChain() throws Exception {
        Task first = owner.runWell("mkdir src; echo one > src/a; touch c");
        Task task =
                owner.runWell(owner.request("echo two >> src/a; touch src/b d").from(first.id()));
        owner.shell("mkdir src; echo mine > src/b");
        owner.refusalOf(task.id(), ApplyOptions.toCheckout().only(List.of("src")));
        assertThat(owner.status()).containsExactly("?? src/b");

        owner.shell("rm src/b");
        owner.applyWell(task.id(), ApplyOptions.toCheckout().only(List.of("src")));
        owner.shell("echo one > src/a");
        owner.applyWell(task.id(), ApplyOptions.toCheckout().only(List.of("c", "d")));

        assertThat(owner.shell("cat src/a src/b c d"))
                .as("the owner's edit of a part that was taken")
                .isEqualTo("one\n");
        assertThat(owner.refusalOf(first)).containsExactly(Obstacle.Kind.ALREADY_APPLIED);
        assertThat(owner.shell("git worktree list").lines()).hasSize(1);
    }

    @Test
    void theRestCanBeAmendedAndFollowedUp() throws Exception {
        Task task = owner.runWell("echo one > a; touch b");
        owner.applyWell(task.id(), ApplyOptions.toCheckout().only(List.of("a")));
        assertThat(owner.runWell(owner.request("touch c").from(task.id())).changes())
                .extracting(Change::path)
                .containsExactly("b", "c");

        Files.writeString(task.worktree().orElseThrow().resolve("a"), "two\n");
        assertThat(owner.amend(task.id(), Ending.WELL).changes())
                .extracting(Change::path)
                .containsExactly("a", "b");
        owner.applyWell(task);

        assertThat(owner.shell("cat a b")).isEqualTo("two\n");
    }

    @Test
    void aFileWhoseNameLooksLikeAGlobIsAppliedAlone() throws Exception {
        Task task = owner.runWell("mkdir app; touch 'app/[id].tsx' app/i.tsx app/d.tsx 'app/*.tsx'");
        ChangeReview changes = owner.bridge.changes();

        changes.apply(task.id(), ApplyOptions.toCheckout().only(List.of("app/[id].tsx")));
        changes.apply(task.id(), ApplyOptions.toCheckout().onlyFiles(List.of("app/*.tsx")));

        assertThat(owner.project.resolve("app").toFile().list()).containsExactlyInAnyOrder("[id].tsx", "*.tsx");
        assertThat(changes.appliedParts(task.id()))
                .extracting(file -> file.change().path())
                .containsExactlyInAnyOrder("app/[id].tsx", "app/*.tsx");
        assertThat(owner.bridge.tasks().get(task.id()).changesId()).isPresent().isNotEqualTo(task.changesId());
        assertThatThrownBy(
                        () -> changes.apply(task.id(), ApplyOptions.toCheckout().onlyFiles(List.of("app"))))
                .hasMessageContaining("no change at app");
    }
}
