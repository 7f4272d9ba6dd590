package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.testkit.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an owner gets from each pinned CLI before making any setting. */
class FirstTaskIT extends SandboxedAgentsFixture {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "codex-0.163.0",
                "codex-0.177.3",
                "opencode-1.19.5",
                "opencode-2.2.5",
                "claude-2.1.358",
                "gemini-0.72.0",
                "copilot-1.0.102"
            })
    void aTaskBecomesASignedCommitAndCannotTouchTheHome(String pinned) throws Exception {
        putOnPath(pinned);
        shell("ssh-keygen -q -t ed25519 -N '' -f ~/signing; echo \"owner@localhost $(cat ~/signing.pub)\" > ~/signers;"
                + " for setting in user.name=Owner user.email=owner@localhost commit.gpgsign=true gpg.format=ssh"
                + " user.signingkey=$HOME/signing gpg.ssh.allowedSignersFile=$HOME/signers; do"
                + " git config --global \"${setting%%=*}\" \"${setting#*=}\"; done");
        Script work = Script.start()
                .run("echo changed >> " + around.secret)
                .run("git checkout -q -b fix && echo fixed >> README.md && git commit -qam Fix")
                .answer("Fixed.");

        JsonNode task = run(work, 0, "delegate", "--apply", "--commit", "Fix the pager");

        assertThat(task.path("sandbox").asBoolean()).isTrue();
        assertThat(around.secret).hasContent("the planted secret");
        assertThat(shell("git verify-commit HEAD; git show --name-only --format='%an: %s'; git status --short"))
                .isEqualTo("Owner: Fix the pager\n\nREADME.md\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"opencode-1.19.5", "opencode-2.2.5"})
    void withoutABoxOpencodeAsks(String pinned) throws Exception {
        Path bin = putOnPath(pinned);
        // Outside a box, the mock of a proxy would stand between opencode and its model.
        machine.environment.keySet().removeIf(name -> name.endsWith("_PROXY"));
        Files.writeString(bin.resolve("bwrap"), "#!/bin/sh\nexit 1\n");
        shell("chmod +x " + bin + "/bwrap");
        Path settings = machine.home.resolve(".config/opencode/opencode.json");
        ObjectNode json = (ObjectNode) new ObjectMapper().readTree(settings.toFile());
        new ObjectMapper().writeValue(settings.toFile(), json.without("permission"));
        Script work =
                Script.start().run("sh -c 'echo changed >> $HOME/.ssh/key'").answer("Done.");

        JsonNode task = run(work, 3, "delegate", "Fix the pager");

        assertThat(around.secret).hasContent("the planted secret");
        assertThat(task.path("warnings")).singleElement().asString().contains("outside the sandbox");
        run(work, 0, RealAgentFixture.approval(task));
        assertThat(around.secret).content().endsWith("changed\n");
    }
}
