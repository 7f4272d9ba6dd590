package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an agent finds in its worktree, in every kind of checkout. */
@NeedsSh
class StartingTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aTaskRunsInADetachedWorktreeOfHead() throws Exception {
        Owner.Printed task = owner.delegate("pwd; git rev-parse HEAD; git rev-parse --abbrev-ref HEAD; echo new > new");

        assertThat(task.text("/response").lines())
                .containsExactly(
                        task.worktree().toString(),
                        owner.shell("git rev-parse HEAD").strip(),
                        "HEAD");
        assertThat(task.warnings()).isEmpty();
        assertThat(owner.status()).isEmpty();
    }

    @Test
    void severalTasksRunAtOnceAndAllApply() throws Exception {
        Path meeting = Files.createDirectory(owner.machine.root.resolve("meeting"));
        try (AgentBridge bridge = owner.open()) {
            List<TaskHandle> running = Stream.of("a", "b", "c", "d")
                    .map(name -> "echo new > %s; cd '%s'; touch %s; until [ $(ls | wc -l) = 4 ]; do sleep 0.1; done"
                            .formatted(name, meeting, name))
                    .map(script -> bridge.tasks()
                            .submit(TaskRequest.builder(script)
                                    .workspace(owner.project)
                                    .timeout(Duration.ofMinutes(2))
                                    .build()))
                    .toList();

            for (TaskHandle handle : running) {
                Task task = handle.await();
                assertThat(task.changes()).hasSize(1);
                assertThat(bridge.changes().apply(task.id())).isEqualTo(new ApplyResult.Applied(task.changes()));
            }
        }
        assertThat(owner.status()).containsExactly("?? a", "?? b", "?? c", "?? d");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a b/café", "[x]*", ":(top)", "-rf", "line\nfeed"})
    void aSubdirectoryIsAWorkspaceWhateverItsName(String name) throws Exception {
        Path workspace = Files.createDirectories(owner.project.resolve(name));
        Files.writeString(workspace.resolve("a.txt"), "old\n");
        owner.commit("");

        Owner.Printed task = owner.delegate(
                "echo new >> a.txt",
                "--workspace",
                workspace.toString(),
                "--owns",
                "*.txt",
                "--verify",
                "grep new *.txt",
                "--apply");

        assertThat(task.changes()).containsExactly(name + "/a.txt");
        assertThat(workspace.resolve("a.txt")).hasContent("old\nnew\n");
    }

    @Test
    void aSubdirectoryDoesNotOwnWhatIsAboveIt() throws Exception {
        owner.commit("mkdir sub; echo a > sub/a");

        assertThat(owner.delegate(7, "echo new > a; echo new > ../README.md", "--workspace", "sub")
                        .each("/out_of_scope", ""))
                .containsExactly("README.md");
    }

    @Test
    void uncommittedEditsAreLeftOutWithAWarning() throws Exception {
        owner.shell("echo edited > README.md");

        Owner.Printed task = owner.delegate("cat README.md");

        assertThat(task.text("/response")).isEqualTo("A project.");
        assertThat(task.warnings()).singleElement().asString().contains("include the uncommitted edits");
    }

    @Test
    void includedEditsAreSeenButAreNotTheAgents() throws Exception {
        owner.shell("echo staged > README.md; git add README.md; echo edited > README.md; echo untracked > notes");

        Owner.Printed task = owner.delegate("cat notes; echo agent >> README.md", "--include-uncommitted", "--apply");

        assertThat(task.text("/response")).isEqualTo("untracked");
        assertThat(task.changes()).containsExactly("README.md");
        assertThat(owner.project.resolve("README.md")).hasContent("edited\nagent\n");
        assertThat(owner.shell("git show :README.md")).isEqualTo("staged\n");
    }

    @Test
    void anIncludedEditMayHaveMadeAFileADirectory() throws Exception {
        owner.shell("rm README.md; mkdir README.md; echo a > README.md/a");

        owner.delegate("echo b > README.md/b", "--include-uncommitted", "--apply");

        assertThat(owner.project.resolve("README.md/b")).hasContent("b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rm -rf .git", "rm -rf .git; git init -q"})
    void withoutARepositoryOrACommitTheWayOutIsNamed(String script) throws Exception {
        owner.shell(script);

        assertThat(owner.delegate(2, "true").text("/error/message")).contains("run it in place");
    }

    @Test
    void includedFilesAndWhatSetupDidNeverEnterTheChanges() throws Exception {
        owner.commit(
                "printf '.env\\nlocal/\\ncache/\\n' > .gitignore; printf '# Secrets\\r\\n.env\\r\\nlocal/\\r\\n!local/big\\r\\n' > .worktreeinclude; seq 9 > lock; echo a > removed");
        owner.shell("mkdir local cache; for f in .env local/a local/big cache/a; do echo mine > $f; done");
        owner.configure(Map.of(
                "setup", List.of("cat .env > generated", "echo setup >> lock; echo setup >> README.md; rm removed")));

        Owner.Printed task = owner.delegate(
                "ls .env generated local/*; test ! -e cache; : > .gitignore; (echo 0; seq 9; echo setup) > lock; git add -A; commit",
                "--verify",
                "test -f generated",
                "--apply");

        assertThat(task.text("/response").lines()).containsExactly(".env", "generated", "local/a");
        assertThat(task.changes()).containsExactly(".gitignore", "lock");
        assertThat(owner.project.resolve("lock")).hasContent(owner.shell("seq 0 9"));
    }

    @Test
    void aFailingSetupFailsTheTaskAndLeavesNoWorktree() throws Exception {
        owner.configure(Map.of("setup", List.of("echo no compiler; exit 3")));

        Owner.Printed task = owner.delegate(1, "true");

        assertThat(task.text("/failure/cause")).isEqualTo("setup");
        assertThat(task.text("/failure/message")).contains("no compiler");
        assertThat(owner.shell("git worktree list").lines()).hasSize(1);
    }

    @Test
    void aSubmoduleIsFilledFromTheLocalCopyOrWarnedAbout() throws Exception {
        owner.commit(
                "git clone -q . ../library; for name in lib absent; do git -c protocol.file.allow=always submodule -q add ../library $name; done");
        owner.shell("git submodule -q deinit absent; rm -rf ../library");

        Owner.Printed task = owner.delegate("cp lib/README.md copy", "--verify", "cmp lib/README.md copy", "--apply");

        assertThat(task.changes()).containsExactly("copy");
        assertThat(task.warnings()).singleElement().asString().contains("submodule absent is empty");
        assertThat(owner.refusalOf(owner.delegate("echo edited >> lib/README.md")))
                .containsExactly("submodule");
        assertThat(owner.refusalOf(owner.delegate(
                        "touch a; git update-index --cacheinfo 160000,$(git rev-parse HEAD),absent; commit")))
                .containsExactly("submodule");
    }

    @Test
    void theOwnersFiltersAreHonoured() throws Exception {
        owner.commit(
                "for way in clean smudge; do git config filter.rot.$way 'tr a-mn-z n-za-m'; done; echo '*.rot filter=rot' > .gitattributes; echo plain > a.rot");

        Owner.Printed task = owner.delegate("cat a.rot; echo more >> a.rot; echo new > b.rot", "--apply");

        assertThat(task.text("/response")).isEqualTo("plain");
        assertThat(owner.run("diff", task.id()).stdout()).contains("+zber");
        assertThat(owner.shell("cat a.rot b.rot")).isEqualTo("plain\nmore\nnew\n");
    }

    @Test
    void filesThatAreWrittenInParallelKeepTheirFiltersLineEndsAndModes() throws Exception {
        owner.commit("""
        git config filter.shout.smudge 'tr a-z A-Z'; git config filter.shout.clean 'tr A-Z a-z'
        printf '7 filter=shout\\n8 text eol=crlf\\n' > .gitattributes
        mkdir many; cd many; for n in $(seq 600); do echo old > $n; done; chmod +x 9; rm 7 8
        echo OLD > 7; printf 'old\\r\\n' > 8""");
        String look = "cd many; cat 6 7 8; test -x 9";

        Owner.Printed task =
                owner.delegate("(" + look + ") > seen; cd many; perl -pi -e 's/old/new/; s/OLD/NEW/' *", "--apply");

        assertThat(task.changes()).hasSize(601);
        assertThat(owner.shell("cat seen")).isEqualTo("old\nOLD\nold\r\n");
        assertThat(owner.shell(look)).isEqualTo("new\nNEW\nnew\r\n");
    }

    @Test
    void hooksNeverRun() throws Exception {
        Path ran = owner.machine.root.resolve("ran");
        owner.shell("""
                mkdir -p .git/hooks
                for hook in post-checkout post-index-change reference-transaction pre-commit post-commit commit-msg monitor; do
                  printf '#!/bin/sh\\ntouch "%s"\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
                done
                git config core.fsmonitor "$PWD/.git/hooks/monitor"
                """.formatted(ran));

        owner.expect(
                0, "apply", owner.delegate("echo a > a", "--verify", "true").id(), "--branch", "work");
        owner.expect(0, "discard", owner.delegate("echo b > b", "--apply").id());

        assertThat(ran).doesNotExist();
        owner.shell("git branch by-hand");
        assertThat(ran).exists();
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
