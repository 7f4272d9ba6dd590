package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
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

/** A commit that the bridge makes is the one that {@code git commit} would. */
@NeedsSh
class OwnersCommitTest {
    private ScriptedOwner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
        owner.shell("git config user.name Owner; git config user.email owner@localhost; mkdir -p .git/hooks");
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @Test
    void hooksSeeTheCommitAndTheOwnersToolsAndMayAlterBoth() throws Exception {
        owner.commit("printf 'tools/\\n.hooks/\\n' > .gitignore; mkdir tools .hooks; git config core.hooksPath .hooks");
        script("tools/format", "echo formatted > $1");
        script(
                ".hooks/pre-commit",
                "for f in $(git diff --cached --name-only); do tools/format $f; done;"
                        + " git branch --show-current > stamp; git add -A");
        script(".hooks/commit-msg", "echo \"Change-Id: $OWNERS_SETTING\" >> \"$1\"");
        script(".hooks/post-commit", "git rev-parse HEAD > ../last");
        owner.export(Map.of("OWNERS_SETTING", "I1"));

        owner.applyWell(
                owner.runWell("echo raw > a").id(),
                ApplyOptions.asCommit().withHooks(ApplyOptions.Hooks.DIRECT).withMessage("Add a"));

        assertThat(owner.shell("git show --name-only --format=%B HEAD; cat a stamp"))
                .isEqualTo("Add a\nChange-Id: I1\n\n\na\nstamp\nformatted\nmain\n");
        assertThat(owner.shell("cat ../last")).isEqualTo(owner.shell("git rev-parse HEAD"));
        assertThat(owner.status()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"a, VERIFY_FAILED", ".envrc, OUT_OF_SCOPE", "README.md, UNCOMMITTED"})
    void whatAHookStagesHasToPassTheSameChecks(String file, Obstacle.Kind obstacle) throws Exception {
        script(".git/hooks/pre-commit", "echo broken > " + file + "; git add " + file);
        String id =
                owner.runWell(owner.request("touch a").verify("test ! -s a")).id();
        owner.shell("echo mine > README.md");

        assertThat(owner.refusalOf(id, ApplyOptions.asCommit().withHooks(ApplyOptions.Hooks.DIRECT)))
                .containsExactly(obstacle);
        assertThat(owner.status()).containsExactly(" M README.md");
    }

    @Test
    void choosingNoPathIsNotChoosingAll() {
        assertThatThrownBy(() -> ApplyOptions.toCheckout().only(List.of()))
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining("no path is chosen");
    }

    private void script(String path, String commands) throws Exception {
        Files.writeString(owner.project.resolve(path), "#!/bin/sh\n" + commands + "\n");
        owner.shell("chmod +x " + path);
    }
}
