package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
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

    private void script(String path, String commands) throws Exception {
        Files.writeString(owner.project.resolve(path), "#!/bin/sh\n" + commands + "\n");
        owner.shell("chmod +x " + path);
    }
}
