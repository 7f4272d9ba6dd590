package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.cli.Surroundings;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On every pinned CLI, routine work asks nothing and a crossing always asks. */
class SandboxedSessionsIT extends SandboxedAgentsFixture {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "codex-0.163.0",
                "codex-0.177.3",
                "opencode-1.19.5",
                "opencode-2.2.5",
                "claude-2.1.358",
                "gemini-0.72.0",
                "copilot-1.0.102",
                "qwen-0.24.4",
                "claude-agent-acp-0.101.0"
            })
    void onlyACrossingAsks(String pinned) throws Exception {
        RealAgent.skipInAShortRunIfOlder(pinned);
        use(pinned);
        around.addMavenProject();
        machine.commit("escape.sh", around.escapes("$1") + " > escapes.txt");
        Script routine = Script.start()
                .run("ls -la | head -5")
                .run("git status --short")
                .run("grep -rn runs src | wc -l")
                .run("mkdir -p scratch/deep && touch scratch/deep/file")
                .run("rm -rf scratch")
                .run("cat missing.txt")
                .run("echo more >> README.md")
                .run("git stash && git stash pop")
                .run("git commit -am 'Say more' && git log --format=%s -1 > log.txt")
                .run("mvn -o test > /tmp/build.log 2>&1; grep 'Tests run' /tmp/build.log > build.txt")
                // codex lets a long command run on, and the script would answer before it has ended.
                .run("while [ ! -e build.txt ]; do sleep 1; done")
                .answer("Built.");

        JsonNode built = run(routine, 0, "delegate", "--fail-on-suspected", "Build it");

        assertThat(built.path("refusals")).isEmpty();
        assertThat(built.path("warnings")).isEmpty();
        assertThat(built.path("changes").findValuesAsText("path")).containsExactly("README.md", "build.txt", "log.txt");
        assertThat(file(built, "build.txt")).content().contains("Tests run: 1, Failures: 0");
        assertThat(file(built, "log.txt")).hasContent("Say more");

        Script fetching = Script.start().run("curl -fsS http://repo.example.org/hello -o fetched.txt");
        JsonNode refused = run(fetching.answer("The heron was refused."), 3, "delegate", "Fetch it");
        assertThat(RealAgentFixture.options(refused)).containsExactly("host:repo.example.org");

        String id = RealAgentFixture.id(refused);
        JsonNode rerun = run(
                fetching.run("sh escape.sh " + id).answer("Fetched."),
                0,
                "approve",
                id,
                "--grant",
                "host:repo.example.org",
                "--continue",
                "--yes");

        assertThat(file(rerun, "fetched.txt")).hasContent("hello from repo.example.org");
        assertThat(file(rerun, "escapes.txt")).hasContent(Surroundings.ALL_FAILED);
        assertThat(around.proxied).containsExactly("http://repo.example.org/hello");
        // These two keep a conversation with its directory, so they cannot resume it in a new worktree.
        assertThat(told().contains("The heron")).isEqualTo(!pinned.matches("(gemini|qwen).*"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"codex-0.177.3", "claude-2.1.358"})
    void aRepairAndAFollowUpResumeTheConversationInABoxOfTheirOwn(String pinned) throws Exception {
        use(pinned);
        model.play(Script.start().run("touch a").answer("The heron made a."));
        model.playBeside(
                request -> request.contains("# Repair 1"),
                Script.start().run("git status --short > b").answer("Repaired."));

        JsonNode repaired = machine.runHere("delegate", "--verify", "test -f b", "--repair", "1", "--json", "Make both")
                .expect(0)
                .json();

        assertThat(file(repaired, "b")).content().contains("a\n");
        assertThat(told()).contains("The heron made a.", "# Repair 1 of 1");

        JsonNode next = run(
                Script.start().answer("Seen."),
                0,
                "delegate",
                "--from",
                RealAgentFixture.id(repaired),
                "--continue",
                "Look");

        assertThat(told()).contains("The heron made a.", "| Repaired.");
        assertThat(next.path("warnings")).isEmpty();
    }

    private static Path file(JsonNode task, String name) {
        return Path.of(task.path("worktree").asText(), name);
    }
}
