package dev.agentbridge.isolation.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.isolation.Project;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Renames that change only the case. They mean most where the temporary directory ignores case, as on macOS. */
@NeedsSh
class CaseChangesTest {
    private Project project;

    @BeforeEach
    void makeProject(@TempDir Path directory) throws IOException {
        project = new Project(directory)
                .startWith("echo one > readme.md; mkdir -p src/deep; echo a > src/a; echo b > src/deep/b");
        if (Boolean.getBoolean("case.ignored")) {
            assertThat(project.checkout.resolve("README.MD"))
                    .as("the file in another case")
                    .exists();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mv readme.md x; mv x README.md",
                "git mv readme.md README.md; echo two >> README.md",
                "mv src x; mv x Src; echo c > Src/c",
                "mv src/deep x; mv x src/DEEP; mv src/a x; mv x src/A"
            })
    void aRenameToAnotherCaseIsApplied(String script) {
        project.agent(script);

        project.apply();

        assertThat(Project.contents(project.checkout)).isEqualTo(Project.contents(project.worktree));
    }

    @Test
    void theOwnersEditToTheOldNameIsNotLost() {
        project.agent("mv readme.md x; mv x README.md");
        project.owner("echo mine >> readme.md");

        assertThat(project.refusal()).isEqualTo(Map.of(Obstacle.Kind.UNCOMMITTED, List.of("readme.md")));
    }

    @Test
    void anApplyThatFailsLeavesTheOldNames() throws IOException {
        project.agent("mv readme.md x; mv x README.md; mv src x; mv x Src; mkdir z; echo z > z/last");
        // A folder in place of the draft stops the apply at its last file.
        project.owner("mkdir -p z/" + ApplyJournal.DRAFT + "/full");
        Map<String, String> before = project.state();

        assertThatThrownBy(() -> project.applier().freeze().apply()).hasMessageContaining("cannot apply");

        assertThat(project.state()).isEqualTo(before);
    }

    @Test
    void twoFoldersThatDifferOnlyInCaseAreNoRename(@TempDir Path directory) throws IOException {
        project = new Project(directory)
                .startWith(
                        "mkdir src; echo a > src/a; git add src; git update-index --add --cacheinfo 100644,$(git hash-object src/a),SRC/c; git checkout-index SRC/c");
        assertThat(project.owner("git ls-tree -r --name-only HEAD")).isEqualTo("SRC/c\nsrc/a\n");
        project.agent("echo two > other");

        assertThat(project.applier().freeze().diff())
                .extracting(file -> file.change().path())
                .containsExactly("other");
    }

    @ParameterizedTest
    @ValueSource(strings = {"git mv readme.md README.md", "git mv src x; git mv x Src"})
    void aRenameThatTheCheckoutHasAlreadyDeletesNothing(String rename) {
        project.agent(rename + "; echo other > other");
        project.ownerCommits(rename);

        project.apply();

        assertThat(Project.contents(project.checkout)).isEqualTo(Project.contents(project.worktree));
    }

    @Test
    void aSecondSpellingBesideTheFirstIsNoRenameWhateverGitIsTold() {
        project.owner("git config core.ignoreCase true");
        project.agent("echo two > README.md");

        assertThat(project.applier().freeze().diff())
                .singleElement()
                .extracting(file -> file.change().kind())
                .isNotEqualTo(Change.Kind.DELETED);
    }
}
