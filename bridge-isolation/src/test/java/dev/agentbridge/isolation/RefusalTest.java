package dev.agentbridge.isolation;

import static dev.agentbridge.model.Obstacle.Kind.CONFLICT;
import static dev.agentbridge.model.Obstacle.Kind.LIMIT;
import static dev.agentbridge.model.Obstacle.Kind.NO_CHANGES;
import static dev.agentbridge.model.Obstacle.Kind.NO_OWNED_PATHS;
import static dev.agentbridge.model.Obstacle.Kind.OUT_OF_SCOPE;
import static dev.agentbridge.model.Obstacle.Kind.SUBMODULE;
import static dev.agentbridge.model.Obstacle.Kind.SYMLINK;
import static dev.agentbridge.model.Obstacle.Kind.UNCOMMITTED;
import static dev.agentbridge.model.Obstacle.Kind.UNSAFE_PATH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each refusal lists every offending path, and leaves the checkout as it was. */
@NeedsSh
class RefusalTest {
    private Project project;

    @BeforeEach
    void makeProject(@TempDir Path directory) throws IOException {
        project = new Project(directory).startWith("seq 20 > a; seq 20 > b; mkdir src; echo c > src/c; ln -s a link");
    }

    @Test
    void nothingChangedAndNothingOwned() {
        assertThat(project.refusal(project.applier().owns(List.of()))).containsOnlyKeys(NO_CHANGES, NO_OWNED_PATHS);
    }

    @Test
    void oneFileOrOneBytePastALimit() {
        project.agent("printf 12345 > x; printf 12345 > y");

        assertThat(project.refusal(project.applier().limits(1, 10))).containsOnlyKeys(LIMIT);
        assertThat(project.refusal(project.applier().limits(2, 9))).containsOnlyKeys(LIMIT);
        project.apply(project.applier().limits(2, 10));
    }

    @Test
    void moreThanTenThousandFilesByDefault() {
        project.agent("mkdir many; cd many; seq 10001 | xargs touch");

        assertThat(project.applier().freeze().apply().toString())
                .contains("10001 files changed, past the limit of 10000");
        assertThat(project.checkout.resolve("many")).doesNotExist();
    }

    @Test
    void moreThan256MebibytesByDefault() {
        project.agent("head -c 1048576 /dev/zero > 0; for n in $(seq 256); do ln 0 $n; done");

        assertThat(project.applier().freeze().apply().toString()).contains("past the limit of 268435456");
        assertThat(project.checkout.resolve("0")).doesNotExist();
    }

    @Test
    void aFileMovedOutOfAnUnownedPathIsADeletionThere() {
        project.agent("git mv a src/a; echo new > new");

        assertThat(project.refusal(project.applier().owns(List.of("src"))))
                .isEqualTo(Map.of(OUT_OF_SCOPE, List.of("a", "new")));
    }

    @Test
    void linksThatAreAddedRemovedOrPutInAFilesPlace() {
        project.agent("ln -s a new; rm link b; ln -s a b; echo fine > fine");

        assertThat(project.refusal()).isEqualTo(Map.of(SYMLINK, List.of("b", "link", "new")));
    }

    @Test
    void aDirectoryReplacedByALinkIsNotReadThrough() {
        project.agent("mkdir ../outside; echo private > ../outside/c; rm -r src; ln -s ../outside src");

        assertThat(project.applier().freeze().diff())
                .noneMatch(file -> file.hunks().contains("private"));
        assertThat(project.refusal()).isEqualTo(Map.of(SYMLINK, List.of("src")));
    }

    @Test
    void aSubmodulePointerWithNoRepositoryBehindIt() {
        project.agent("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; echo fine > fine");

        assertThat(project.refusal()).isEqualTo(Map.of(SUBMODULE, List.of("module")));
    }

    @Test
    void aNestedRepository() {
        project.agent("git init -q empty; git init -q nested; cd nested; echo a > a; " + Project.COMMIT);

        assertThat(project.refusal()).isEqualTo(Map.of(SUBMODULE, List.of("empty", "nested")));
    }

    @Test
    void aWriteThroughALinkInTheCheckout() {
        project.agent("mkdir out; echo x > out/x; echo y > y");
        project.owner("mkdir ../outside; ln -s ../outside out; ln -s ../outside/y y");

        assertThat(project.refusal()).isEqualTo(Map.of(UNSAFE_PATH, List.of("out/x", "y")));
        assertThat(project.root.resolve("outside")).isEmptyDirectory();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void namesThatCannotBeWrittenSafely() {
        project.agent("echo a > \"$(printf 'caf\\351')\"; echo b > src/.agent-bridge-draft");

        assertThat(project.refusal()).isEqualTo(Map.of(UNSAFE_PATH, List.of("caf\uFFFD", "src/.agent-bridge-draft")));
    }

    @Test
    void aDeletionThatASparseCheckoutCouldNotShow() {
        project.agent("rm src/c");
        project.owner("git sparse-checkout set elsewhere");

        assertThat(project.refusal()).isEqualTo(Map.of(UNSAFE_PATH, List.of("src/c")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a       | echo 21 >> a
            a       | chmod +x a
            a       | rm a
            a       | echo 21 >> a; git add a
            a       | echo 21 >> a; git add a; seq 20 > a
            a       | git update-index --assume-unchanged a; echo 21 >> a
            a       | git update-index --skip-worktree a; echo 21 >> a
            b       | echo 21 >> b
            new     | echo mine > new
            new     | echo new > .git/info/exclude; echo mine > new
            new     | echo mine > new; git add new; rm new
            new/x   | mkdir new; echo mine > new/x
            dir     | echo mine > dir
            """)
    void uncommittedContentEvenIfThePatchWouldFit(String path, String ownersEdit) {
        project.agent("(echo 0; seq 20) > a; rm b; echo new > new; mkdir dir; echo x > dir/x; git add -A");
        project.owner(ownersEdit);

        assertThat(project.refusal()).isEqualTo(Map.of(UNCOMMITTED, List.of(path)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a     | echo agent >> a                 | echo owner >> a
            a     | echo agent >> a                 | rm a
            a     | rm a                            | echo owner >> a
            a     | : > a                           | echo owner >> a
            new   | echo agent > new                | echo owner > new
            new   | echo agent > new                | mkdir new; echo owner > new/x
            new/x | mkdir new; echo agent > new/x   | echo owner > new
            src   | rm -r src; echo agent > src     | echo owner > src/d
            a     | (head -c 1 /dev/zero; seq 20) > a | echo owner >> a
            """)
    void aConflictWithWhatWasCommittedSince(String path, String agentsEdit, String ownersEdit) {
        project.agent(agentsEdit + "; echo fine > fine");
        project.ownerCommits(ownersEdit);

        assertThat(project.refusal()).isEqualTo(Map.of(CONFLICT, List.of(path)));
        assertThat(Project.reasons(project.applier()
                        .freeze()
                        .apply(ApplyOptions.toBranch("work").withMessage("Work"))))
                .isEqualTo(Map.of(CONFLICT, List.of(path)));
    }

    @Test
    void everyReasonIsGivenAtOnce() {
        project.agent("echo agent >> a; echo agent >> b; ln -s a new; echo x > AGENTS.md");
        project.ownerCommits("echo owner >> a");
        project.owner("echo owner >> b");

        assertThat(project.refusal())
                .isEqualTo(Map.of(
                        CONFLICT,
                        List.of("a"),
                        UNCOMMITTED,
                        List.of("b"),
                        SYMLINK,
                        List.of("new"),
                        OUT_OF_SCOPE,
                        List.of("AGENTS.md")));
    }
}
