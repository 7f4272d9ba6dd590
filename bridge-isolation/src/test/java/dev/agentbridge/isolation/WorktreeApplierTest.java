package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsSh
class WorktreeApplierTest {
    private Project project;

    @BeforeEach
    void makeProject(@TempDir Path directory) throws IOException {
        project = new Project(directory).startWith("seq 9 > a; echo b > b");
        project.agent("echo agent >> a");
    }

    @Test
    void aCheckOnlyReports() {
        Map<String, String> before = project.state();

        assertThat(project.applier().freeze().check(ApplyOptions.toCheckout())).isInstanceOf(ApplyResult.Applied.class);
        assertThat(project.state()).isEqualTo(before);
    }

    @Test
    void aBranchGetsOneCommitOnHeadAndTheCheckoutIsLeftAlone() {
        project.ownerCommits("(echo 0; seq 9) > a; git config user.name Owner; git config user.email owner@localhost");
        project.owner("echo dirty > a");
        Map<String, String> before = project.state();

        assertThat(project.applier()
                        .freeze()
                        .apply(ApplyOptions.toBranch("fix/a").withMessage("Fix a")))
                .isInstanceOf(ApplyResult.Applied.class);

        assertThat(project.state()).isEqualTo(before);
        assertThat(project.owner("git log --format='%an: %s' HEAD..fix/a; git branch --show-current")
                        .lines())
                .containsExactly("Owner: Fix a", "main");
        assertThat(project.owner("git show fix/a:a")).startsWith("0\n1\n").endsWith("9\nagent\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"main", "main/below", "taken", "-f", "HEAD", "a..b", "two words", ""})
    void aBranchThatExistsOrCannotIsRefused(String name) {
        String refs = project.owner("git branch taken/below; git for-each-ref");

        assertThat(Project.reasons(project.applier()
                        .freeze()
                        .apply(ApplyOptions.toBranch(name).withMessage("Fix"))))
                .containsOnlyKeys(Obstacle.Kind.BRANCH);
        assertThat(project.owner("git for-each-ref")).isEqualTo(refs);
    }

    @Test
    void theCheckSeesTheChangesWithTheOwnersUncommittedEditsInACopy() {
        project.owner("echo owner > b; echo owner > untracked");
        List<Map<String, String>> seen = new ArrayList<>();

        project.apply(project.applier().verify(copy -> seen.add(Project.contents(copy))));

        assertThat(seen).containsExactly(Project.contents(project.checkout));
        assertThat(project.owner("git worktree list").lines()).hasSize(2);
    }

    @Test
    void aFailedCheckRefuses() {
        assertThat(project.refusal(project.applier().verify(copy -> false)))
                .containsOnlyKeys(Obstacle.Kind.VERIFY_FAILED);
    }

    @Test
    void anEditMadeWhileTheCheckRunsIsNotOverwritten() {
        ApplyResult result = project.applier()
                .verify(copy -> project.owner("echo owner > a").isEmpty())
                .freeze()
                .apply();

        assertThat(Project.reasons(result)).isEqualTo(Map.of(Obstacle.Kind.UNCOMMITTED, List.of("a")));
        assertThat(project.read("a")).isEqualTo("owner\n");
    }

    @Test
    void ofSeveralAppliesToOneFileAtOnceExactlyOneWins() {
        List<WorktreeApplier> appliers = new ArrayList<>();
        for (int n = 0; n < 4; n++) {
            project.agent("echo " + n + " > a; echo " + n + " > b");
            appliers.add(project.applier().freeze());
        }

        List<CompletableFuture<ApplyResult>> results = appliers.stream()
                .map(applier -> CompletableFuture.supplyAsync(applier::apply, work -> new Thread(work).start()))
                .toList();

        assertThat(results.stream().map(CompletableFuture::join))
                .filteredOn(ApplyResult.Applied.class::isInstance)
                .hasSize(1);
        assertThat(project.read("a")).isEqualTo(project.read("b"));
    }

    @Test
    void theWorktreesGitFileIsNotTrusted() {
        project.agent(
                "git init -q ../other; git -C ../other config core.fsmonitor 'touch ../ran'; echo 'gitdir: ../other/.git' > .git");

        project.apply();

        assertThat(project.read("a")).endsWith("agent\n");
        assertThat(project.root.resolve("ran")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git update-index --split-index",
                "git sparse-checkout set src",
                "git sparse-checkout set --sparse-index src"
            })
    void aSplitOrSparseWorktreeShowsOnlyItsEdits(String setting) throws IOException {
        Project other =
                new Project(project.root.resolve("other")).startWith("mkdir src docs; echo a > src/a; echo b > docs/b");
        other.agent(setting + "; echo new > src/a");

        assertThat(other.applier().freeze().apply())
                .isEqualTo(new ApplyResult.Applied(List.of(new Change("src/a", Change.Kind.MODIFIED))));
    }

    @Test
    void anUnknownBaseIsNamed() {
        assertThatThrownBy(() -> WorktreeApplier.builder(project.checkout, project.worktree, "nowhere")
                        .environment(project.environment)
                        .freeze())
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining("\"nowhere\" is no commit");
    }

    @Test
    void aPartIsVerifiedAndCommittedThroughTheHooks(@TempDir Path directory) throws Exception {
        Project own = new Project(directory).startWith("touch old");
        own.owner(
                "mkdir -p .git/hooks; printf '#!/bin/sh\\ntest ! -e b' > .git/hooks/pre-commit; chmod +x .git/hooks/*");
        own.agent("touch a b");
        WorktreeApplier applier = own.applier().freeze();
        ApplyOptions part = ApplyOptions.asCommit().only(List.of("a")).withMessage("Add a");

        assertThat(Project.reasons(applier.apply(ApplyOptions.asCommit()))).containsOnlyKeys(Obstacle.Kind.HOOK);
        assertThat(Project.reasons(applier.apply(part.verifying("test -e b"))))
                .containsOnlyKeys(Obstacle.Kind.VERIFY_FAILED);
        assertThat(applier.apply(part.verifying("test -e a")).passed()).isTrue();

        assertThat(own.owner("git show --name-only --format=%s; git status --short"))
                .isEqualTo("Add a\n\na\n");
    }
}
