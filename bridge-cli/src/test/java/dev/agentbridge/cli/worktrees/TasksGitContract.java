package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a task's use of git must and must not do, whether it runs in the sandbox or outside. */
abstract class TasksGitContract {
    private static final String COLLECT = "git reflog expire --expire=now --all; git gc -q --prune=now";

    Owner owner;

    /** The value of {@code sandbox.enabled}. */
    abstract boolean isSandboxed();

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
        owner.shell("git config user.name Owner; git config user.email owner@localhost");
        setUpWith();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git checkout -q -b fix; WORK; git commit -qam Fix; git checkout -q -",
                "WORK; git commit -qam Fix; git checkout -q main",
                "WORK; git commit -qam Fix; git tag mine; git reset -q --hard main; git gc -q",
                "git checkout -q -b fix; WORK; git commit -qam Fix; git checkout -q main; git pack-refs --all"
            })
    void aCommitLeftAsideOutlastsAPruneAndCanBeHadAsTheWarningSays(String script) throws Exception {
        Owner.Printed task = owner.delegate(script.replace("WORK", "echo fixed > README.md"));
        owner.expect(0, "prune", "--older-than", "0");
        owner.shell(COLLECT);

        assertThat(task.changes()).isEmpty();
        assertThat(task.warnings()).singleElement().asString().contains("\"Fix\"");
        owner.shell(commandIn(task.warnings().get(0)));
        assertThat(owner.shell("git show $(git branch --list 'kept-*'):README.md"))
                .isEqualTo("fixed\n");
    }

    @Test
    void eachStashIsKeptUntilTheTaskIsDiscarded() throws Exception {
        Owner.Printed task = owner.delegate("echo 1 > one; git stash -qu; echo 2 > two; git stash -qu; touch a");

        for (String warning : task.warnings()) {
            owner.shell(commandIn(warning));
        }
        owner.expect(0, "discard", task.id(), "--yes");

        assertThat(owner.shell("cat one two; git stash list; git for-each-ref refs/agent-bridge"))
                .isEqualTo("1\n2\n");
    }

    @Test
    void commitsThatLedToTheFilesAreNoWorkAside() throws Exception {
        Owner.Printed task = owner.delegate(
                "git checkout -q -b fix; touch a; git add a; git commit -qm A;"
                        + " git commit -q --amend -m B; git checkout -q main; git merge -q fix; touch b; git stash -qu; git stash pop -q");

        assertThat(task.changes()).containsExactly("a", "b");
        assertThat(task.warnings()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "git commit -qm Add"})
    void anIgnoredFileThatTheAgentAddedIsApplied(String then) throws Exception {
        owner.commit("echo lib/ > .gitignore");

        owner.delegate("mkdir -p src/lib; echo util > src/lib/util.py; git add -f src/lib/util.py; " + then, "--apply");

        assertThat(owner.project.resolve("src/lib/util.py")).hasContent("util");
    }

    @Test
    void aRepairSeesTheCommitsOfTheRoundBefore() throws Exception {
        Owner.Printed task = owner.delegate(
                "if [ $ROUND = 0 ]; then git checkout -q -b fix; touch a; git add a; git commit -qm First;"
                        + " else git log -1 --format=%s fix > b; fi",
                "--verify", "test -f b", "--repair", "1");

        assertThat(task.worktree().resolve("b")).hasContent("First");
    }

    @Test
    void neitherSetupNorTheAgentNorVerifyReachesTheOwnersRefsOrSettings() throws Exception {
        owner.shell("git branch other; git tag v1; echo mine > README.md; git stash -q");
        String look = "git for-each-ref refs/heads refs/tags refs/stash; cat .git/config; git worktree list";
        String before = owner.shell(look);
        String meddle = "set +e; git stash pop; git branch -D other; git tag -d v1;"
                + " git config user.email agent@localhost; git config core.hooksPath hooks; true";
        setUpWith(meddle);

        Owner.Printed task = owner.delegate(meddle + "; touch a", "--verify", meddle);

        assertThat(task.changes()).containsExactly("a");
        assertThat(owner.shell(look)).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"./tidy.sh", "sh tidy.sh %f", "\"$(git rev-parse --show-toplevel)\"/tidy.sh"})
    void aFilterRunsTheOwnersScriptAndNeverTheTasks(String command) throws Exception {
        Path ran = owner.machine.root.resolve("ran");
        owner.commit(
                "printf '#!/bin/sh\\nexec tr -d x\\n' > tidy.sh; chmod +x tidy.sh; echo '*.txt filter=tidy' > .gitattributes;"
                        + " for way in clean smudge; do git config filter.tidy.$way '" + command + "'; done");

        Owner.Printed task = owner.delegate(
                7, "printf '#!/bin/sh\\ntouch " + ran + "; cat\\n' > tidy.sh; echo axb > a.txt", "--verify", "true");

        assertThat(owner.run("diff", task.id(), "a.txt").expect(0).stdout()).contains("+ab");
        assertThat(task.each("/out_of_scope", "")).containsExactly("tidy.sh");
        assertThat(ran).doesNotExist();
    }

    @Test
    void aFileThatGitRestoresHasGoneThroughItsFilter() throws Exception {
        owner.commit("for way in clean smudge; do git config filter.rot.$way 'tr a-mn-z n-za-m'; done;"
                + " echo '*.rot filter=rot' > .gitattributes; echo plain > a.rot");

        owner.delegate("echo wrong > a.rot; git checkout -- a.rot; echo more >> a.rot", "--apply");

        assertThat(owner.project.resolve("a.rot")).hasContent("plain\nmore");
    }

    @Test
    void setupCanUpdateSubmodulesWhetherOrNotTheOwnerHasThem() throws Exception {
        owner.commit("git clone -q . ../library; for name in lib absent; do"
                + " git -c protocol.file.allow=always submodule -q add \"$PWD/../library\" $name; done");
        owner.shell("git submodule -q deinit absent");
        String update = "git -c protocol.file.allow=always submodule update --init --recursive";
        setUpWith(update);

        Owner.Printed task = owner.delegate(
                "git status --short; cat lib/README.md absent/README.md > both", "--verify", update, "--apply");

        assertThat(task.warnings()).isEmpty();
        assertThat(owner.project.resolve("both")).hasContent("A project.\nA project.");
        assertThat(owner.refusalOf(owner.delegate("echo edited >> absent/README.md")))
                .containsExactly("submodule");
    }

    private void setUpWith(String... setup) throws IOException {
        Path library = Files.createDirectories(owner.machine.root.resolve("library"));
        owner.configure(Map.of(
                "sandbox",
                Map.of("enabled", isSandboxed(), "read", List.of(library.toString())),
                "setup",
                List.of(setup)));
    }

    private static String commandIn(String warning) {
        return warning.substring(warning.indexOf("run: ") + "run: ".length());
    }
}
