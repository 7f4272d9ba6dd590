package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an agent finds in its worktree, in every kind of checkout. */
@NeedsSh
class StartingTest {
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
    void aTaskRunsInADetachedWorktreeOfHead() throws Exception {
        Task task = owner.runWell("pwd; git rev-parse HEAD; git rev-parse --abbrev-ref HEAD; echo new > new");

        assertThat(task.response().orElseThrow().lines())
                .containsExactly(
                        task.worktree().orElseThrow().toString(),
                        owner.shell("git rev-parse HEAD").strip(),
                        "HEAD");
        assertThat(task.warnings()).isEmpty();
        assertThat(owner.status()).isEmpty();
    }

    @Test
    void severalTasksRunAtOnceAndAllApply() throws Exception {
        Path meeting = Files.createDirectory(owner.machine.root.resolve("meeting"));
        try (AgentBridge bridge = owner.builder().open()) {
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

        Task task = owner.runAndApply(owner.request("echo new >> a.txt")
                .workspace(workspace)
                .verify("grep new *.txt")
                .owns(List.of("*.txt")));

        assertThat(task.changes()).extracting(Change::path).containsExactly(name + "/a.txt");
        assertThat(workspace.resolve("a.txt")).hasContent("old\nnew\n");
    }

    @Test
    void uncommittedEditsAreLeftOutWithAWarning() throws Exception {
        owner.shell("echo edited > README.md");

        Task task = owner.runWell("cat README.md");

        assertThat(task.response().orElseThrow()).isEqualTo("A project.");
        assertThat(task.warnings()).singleElement().asString().contains("include the uncommitted edits");
    }

    @Test
    void includedEditsAreSeenButAreNotTheAgents() throws Exception {
        owner.shell("echo staged > README.md; git add README.md; echo edited > README.md; echo untracked > notes");

        Task task = owner.runAndApply(
                owner.request("cat notes; echo agent >> README.md").includeUncommitted(true));

        assertThat(task.response().orElseThrow()).isEqualTo("untracked");
        assertThat(task.changes()).extracting(Change::path).containsExactly("README.md");
        assertThat(owner.project.resolve("README.md")).hasContent("edited\nagent\n");
        assertThat(owner.shell("git show :README.md")).isEqualTo("staged\n");
    }

    @Test
    void anIncludedEditMayHaveMadeAFileADirectory() throws Exception {
        owner.shell("rm README.md; mkdir README.md; echo a > README.md/a");

        owner.runAndApply(owner.request("echo b > README.md/b").includeUncommitted(true));

        assertThat(owner.project.resolve("README.md/b")).hasContent("b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rm -rf .git", "rm -rf .git; git init -q"})
    void withoutARepositoryOrACommitTheWayOutIsNamed(String script) throws Exception {
        owner.shell(script);

        assertThat(owner.rejectionOf(owner.request("true"))).contains("run it in place");
    }

    @Test
    void includedFilesAndWhatSetupDidNeverEnterTheChanges() throws Exception {
        owner.commit(
                "printf '.env\\nlocal/\\ncache/\\n' > .gitignore; printf '# Secrets\\r\\n.env\\r\\nlocal/\\r\\n!local/big\\r\\n' > .worktreeinclude; seq 9 > lock; echo a > removed");
        owner.shell("mkdir local cache; for f in .env local/a local/big cache/a; do echo mine > $f; done");
        owner.configure(Map.of(
                "setup", List.of("cat .env > generated", "echo setup >> lock; echo setup >> README.md; rm removed")));

        Task task = owner.runAndApply(owner.request(
                        "ls .env generated local/*; test ! -e cache; : > .gitignore; (echo 0; seq 9; echo setup) > lock; git add -A; commit")
                .verify("test -f generated"));

        assertThat(task.response().orElseThrow().lines()).containsExactly(".env", "generated", "local/a");
        assertThat(task.changes()).extracting(Change::path).containsExactly(".gitignore", "lock");
        assertThat(owner.project.resolve("lock")).hasContent(owner.shell("seq 0 9"));
    }

    @Test
    void aFailingSetupFailsTheTaskAndLeavesNoWorktree() throws Exception {
        owner.configure(Map.of("setup", List.of("echo no compiler; exit 3")));

        Task task = owner.run(Ending.FAILED, owner.request("true"));

        assertThat(task.failure().orElseThrow().cause()).isEqualTo(Failure.Cause.SETUP);
        assertThat(task.failure().orElseThrow().message()).contains("no compiler");
        assertThat(owner.shell("git worktree list").lines()).hasSize(1);
    }

    @Test
    void aSubmoduleIsFilledFromTheLocalCopyOrWarnedAbout() throws Exception {
        owner.commit(
                "git clone -q . ../library; for name in lib absent; do git -c protocol.file.allow=always submodule -q add ../library $name; done");
        owner.shell("git submodule -q deinit absent; rm -rf ../library");

        Task task = owner.runAndApply(owner.request("cp lib/README.md copy").verify("cmp lib/README.md copy"));

        assertThat(task.changes()).extracting(Change::path).containsExactly("copy");
        assertThat(task.warnings()).singleElement().asString().contains("submodule absent is empty");
        assertThat(owner.refusalOf(owner.runWell("echo edited >> lib/README.md")))
                .containsExactly(Obstacle.Kind.SUBMODULE);
        assertThat(owner.refusalOf(owner.runWell(
                        "touch a; git update-index --cacheinfo 160000,$(git rev-parse HEAD),absent; commit")))
                .containsExactly(Obstacle.Kind.SUBMODULE);
    }

    @Test
    void theOwnersFiltersAreHonoured() throws Exception {
        owner.commit(
                "for way in clean smudge; do git config filter.rot.$way 'tr a-mn-z n-za-m'; done; echo '*.rot filter=rot' > .gitattributes; echo plain > a.rot");

        Task task = owner.runAndApply("cat a.rot; echo more >> a.rot; echo new > b.rot");

        assertThat(task.response().orElseThrow()).isEqualTo("plain");
        assertThat(owner.hunksOf(task.id())).contains("+zber");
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

        Task task = owner.runAndApply("(" + look + ") > seen; cd many; perl -pi -e 's/old/new/; s/OLD/NEW/' *");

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

        owner.applyWell(
                owner.runWell(owner.request("echo a > a").verify("true")).id(), ApplyOptions.toBranch("work"));
        owner.bridge.changes().discard(owner.runAndApply("echo b > b").id());

        assertThat(ran).doesNotExist();
        owner.shell("git branch by-hand");
        assertThat(ran).exists();
    }
}
