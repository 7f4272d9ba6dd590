package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Standing rules at the sandbox's boundary. */
class SandboxRulesIT extends SandboxFixture {
    @Test
    void aHostThatVerifyIsRefusedGoesToTheOwnerOnceAndNotToARepair() throws Exception {
        String fetch = fetch("repo.example.org");

        Owner.Printed task = owner.delegate(3, "touch a; " + fetch + " || true", "--verify", fetch, "--repair", "2");

        assertThat(task.json().path("attempts")).hasSize(1);
        assertThat(task.warnings()).anyMatch(warning -> warning.startsWith("no repair was tried"));
        assertThat(owner.run("approvals").stdout())
                .containsOnlyOnce("host: repo.example.org")
                .contains(" --grant host:repo.example.org --continue --yes\n", "--remember")
                .containsOnlyOnce("--grant");
        assertThat(owner.run("show", task.id(), "--markdown").stdout()).containsOnlyOnce("host: repo.example.org");

        owner.expect(0, "rules", "add", "--deny", "host:repo.example.org");
        assertThat(owner.delegate(7, "touch a", "--verify", fetch, "--repair", "1")
                        .json()
                        .path("attempts"))
                .hasSize(2);
    }

    @Test
    void aRememberedHostIsNeverAskedAboutAgain() throws Exception {
        String script = fetch("repo.example.org") + " > fetched.txt || true";
        owner.expect(
                0,
                "approve",
                owner.delegate(3, script).id(),
                "--grant",
                "host:repo.example.org",
                "--remember",
                "--yes");

        Owner.Printed task = owner.delegate(script, "--verify", fetch("repo.example.org"));
        owner.commit("touch moved.txt");
        owner.apply(task);

        assertThat(machine.project.resolve("fetched.txt")).hasContent("hello from repo.example.org");
        assertThat(owner.expect(0, "decisions").each("", "/by"))
                .filteredOn("rule"::equals)
                .as("the run's, and the apply's")
                .hasSize(2);
    }

    @Test
    void aDenyWinsOverStandingAccess() throws Exception {
        owner.shell("mkdir -p ~/open ~/made ~/mixed/private; echo hello | tee ~/open/file ~/mixed/private/file");
        configure(Map.of("hosts", List.of("*.example.org"), "read", List.of("~/mixed")));
        owner.expect(0, "rules", "add", "--deny", "host:ads.example.org");
        owner.expect(0, "rules", "add", "--deny", "read:~/mixed/private");
        owner.expect(0, "rules", "add", "read:~/open");
        owner.expect(0, "rules", "add", "edit:~/made");

        Owner.Printed task =
                owner.delegate("cat ~/open/file; touch ~/made/file; cat ~/mixed/private/file 2>/dev/null || "
                        + fetch("ads.example.org") + " || echo refused");

        assertThat(task.text("/response").lines()).containsExactly("hello", "refused");
        assertThat(refusals(task)).containsExactly("denied_by_rule host ads.example.org");
        assertThat(task.warnings()).singleElement().asString().contains("mixed stays closed");
        assertThat(machine.home.resolve("made/file")).exists();
        assertThat(around.proxied).isEmpty();
    }
}
