package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What an agent finds in its worktree, in every kind of checkout. */
@NeedsSh
class StartingTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aSubdirectoryDoesNotOwnWhatIsAboveIt() throws Exception {
        owner.commit("mkdir sub; echo a > sub/a");

        assertThat(owner.delegate(7, "echo new > a; echo new > ../README.md", "--workspace", "sub")
                        .each("/out_of_scope", ""))
                .containsExactly("README.md");
    }

    static Stream<Arguments> checkouts() {
        return Stream.of(
                Arguments.of("shallow", "git clone -q --depth 1 \"file://$PWD/first\" project"),
                Arguments.of(
                        "partial",
                        "git -C first config uploadpack.allowFilter true; git clone -q --filter=blob:none \"file://$PWD/first\" project"),
                Arguments.of("sparse", "git clone -q first project; git -C project sparse-checkout set src"),
                Arguments.of(
                        "sparse index",
                        "git clone -q first project; git -C project sparse-checkout set --sparse-index src"),
                Arguments.of("split index", "git clone -q -c core.splitIndex=true -c index.version=4 first project"),
                Arguments.of(
                        "sha256",
                        "git init -q -b main --object-format=sha256 project; git -C first fast-export main | git -C project fast-import --quiet; git -C project reset -q --hard"),
                Arguments.of("detached HEAD", "git clone -q first project; git -C project checkout -q --detach"),
                Arguments.of(
                        "linked worktree",
                        "git -C first worktree add -q ../project; cd first; git reset -q --hard HEAD^"),
                Arguments.of(
                        "worktree of a bare repository",
                        "git clone -q --bare first bare; git -C bare worktree add -q ../project"),
                Arguments.of("unusual settings", """
                        git clone -q first project
                        echo '* diff=odd' > attributes
                        for setting in core.attributesFile="$PWD/attributes" diff.odd.textconv=false diff.odd.command=false \\
                          diff.external=false diff.noprefix=true diff.mnemonicPrefix=true diff.renames=copies diff.context=0 \\
                          diff.relative=true status.showUntrackedFiles=no color.ui=always color.diff=always apply.whitespace=error \\
                          core.abbrev=4 core.quotePath=false log.showSignature=true gpg.program=false user.useConfigOnly=true; do
                          git config --global "${setting%%=*}" "${setting#*=}"
                        done
                        """));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("checkouts")
    void everyKindOfCheckoutWorks(String kind, String making) throws Exception {
        owner.commit("mkdir src docs; seq 9 > src/a; echo b > src/b; echo c > docs/c");
        owner.replaceProject(making);
        String edits = "echo 'agent ' >> src/a; mv src/b src/moved; mkdir extra; echo new > extra/new";

        Owner.Printed task = owner.delegate(edits, "--verify", "grep agent src/*");
        Files.writeString(
                owner.machine.root.resolve("patch"),
                owner.run("diff", task.id(), "--patch").expect(0).stdout());
        owner.shell("git apply --check --whitespace=nowarn ../patch");
        owner.expect(0, "apply", task.id(), "--branch", "work");
        Owner.Printed again = owner.delegate(edits, "--verify", "grep agent src/*");
        owner.commit("seq 0 9 > src/a");
        owner.apply(again);

        assertThat(task.changes()).as(kind).containsExactly("extra/new", "src/a", "src/b", "src/moved");
        assertThat(owner.shell("git diff-tree -r --name-only work^ work").lines())
                .containsExactlyElementsOf(task.changes());
        assertThat(owner.status()).containsExactly(" M src/a", " D src/b", "?? extra/new", "?? src/moved");
        assertThat(owner.project.resolve("src/a")).hasContent(owner.shell("seq 0 9") + "agent \n");
    }
}
