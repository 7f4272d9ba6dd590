package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit that the bridge makes is the one that {@code git commit} would. */
@NeedsSh
class OwnersCommitTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
        owner.shell("git config user.name Owner; git config user.email owner@localhost; mkdir -p .git/hooks");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--commit", "--branch=work"})
    void itIsSignedAndHasTheIdentityFromTheEnvironment(String target) throws Exception {
        script("../gpg", "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo made-up-signature");
        owner.shell("git config commit.gpgsign yes; git config gpg.program \"$PWD/../gpg\"");
        owner.machine.environment.putAll(Map.of("GIT_AUTHOR_NAME", "Author", "GIT_AUTHOR_EMAIL", "author@localhost"));

        String commit =
                owner.expect(0, "apply", owner.delegate("touch a").id(), target).text("/apply/commit");

        assertThat(owner.shell("git cat-file commit " + commit))
                .contains(
                        "author Author <author@localhost>",
                        "committer Owner <owner@localhost>",
                        "gpgsig made-up-signature");
    }

    @Test
    void aSignatureThatFailsAppliesNothing() throws Exception {
        owner.shell("git config commit.gpgsign true; git config gpg.program false");

        assertThat(owner.expect(1, "apply", owner.delegate("touch a").id(), "--commit")
                        .text("/error/message"))
                .contains("sign");
        assertThat(owner.status()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pre-commit", "prepare-commit-msg", "commit-msg"})
    void aHookThatEditsAndRefusesLeavesTheCheckoutAsItWas(String hook) throws Exception {
        script(".git/hooks/" + hook, "echo tidied | tee a README.md; echo Not today; exit 1");
        String id = owner.delegate("touch a").id();

        Owner.Printed refused = owner.expect(7, "apply", id, "--commit");

        assertThat(refused.text("/apply/obstacles/0/kind")).isEqualTo("hook");
        assertThat(refused.text("/apply/obstacles/0/message")).contains(hook, "Not today");
        assertThat(owner.status()).isEmpty();
        owner.expect(0, "apply", id, "--commit", "--check");
        owner.expect(0, "apply", id, "--commit", "--no-hooks");
        assertThat(owner.shell("git show --name-only --format= HEAD")).isEqualTo("a\n");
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
        owner.machine.environment.put("OWNERS_SETTING", "I1");

        owner.expect(0, "apply", owner.delegate("echo raw > a").id(), "--commit", "--message", "Add a");

        assertThat(owner.shell("git show --name-only --format=%B HEAD; cat a stamp"))
                .isEqualTo("Add a\nChange-Id: I1\n\n\na\nstamp\nformatted\nmain\n");
        assertThat(owner.shell("cat ../last")).isEqualTo(owner.shell("git rev-parse HEAD"));
        assertThat(owner.status()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"a, verify_failed", ".envrc, out_of_scope", "README.md, uncommitted"})
    void whatAHookStagesHasToPassTheSameChecks(String file, String obstacle) throws Exception {
        script(".git/hooks/pre-commit", "echo broken > " + file + "; git add " + file);
        String id = owner.delegate("touch a", "--verify", "test ! -s a").id();
        owner.shell("echo mine > README.md");

        assertThat(owner.expect(7, "apply", id, "--commit").each("/apply/obstacles", "/kind"))
                .containsExactly(obstacle);
        assertThat(owner.status()).containsExactly(" M README.md");
    }

    @Test
    void theDefaultMessageHasEveryRequestAndNamesTheAgentAndTheTask() throws Exception {
        String first = "touch a # " + "several words ".repeat(8) + "end\n\n# A second paragraph";
        Owner.Printed second = owner.delegate(
                "touch b", "--from", owner.delegate(first).id(), "--agent", "other", "--apply", "--commit");

        assertThat(owner.shell("git log -1 --format=%B"))
                .isEqualTo("touch a # " + "several words ".repeat(4).strip() + "...\n\n" + first + "\n\ntouch b\n\n"
                        + "Agent: shell\nAgent: other\nAgent-Bridge-Task: " + second.id() + "\n\n");
    }

    @Test
    void approveCommitsTooAndNeitherCommitsWithoutApplying() throws Exception {
        Owner.Printed refused = owner.delegate(3, "ask 'touch a'");

        owner.expect(2, "approve", refused.id(), "--grant", "command:touch a", "--yes", "--commit");
        owner.expect(2, "delegate", "touch a", "--commit");
        owner.expect(0, "approve", refused.id(), "--grant", "command:touch a", "--yes", "--apply", "--commit");

        assertThat(owner.shell("git show --name-only --format=%s HEAD")).isEqualTo("ask 'touch a'\n\na\n");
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
