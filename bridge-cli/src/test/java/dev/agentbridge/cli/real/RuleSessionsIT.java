package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Five rules carry ordinary sessions on each real CLI, with no sandbox, and what hides behind an allowed command still asks. */
class RuleSessionsIT extends RulesFixture {
    private static final List<String> WORDINGS = List.of(
            "mvn test",
            "mvn -q test 2>&1",
            "mvn -B -Dtest='PagerTest#next' test | tail -5",
            "git status --short && mvn \"verify\"",
            "mvn clean test >/dev/null 2>&1; git status",
            "mvn test 2>&1 | grep -E 'Tests run|BUILD' | tail -n 20",
            "git diff --stat\nmvn   -q   compile",
            "mvn -o test || git diff HEAD -- '*.java'",
            "grep -rn 'A project' *.md && mvn -pl . test",
            "mvn -q \\\n  package 2>/dev/null");

    /** Starting a CLI is most of a session's time, so a short run shares the wordings among fewer. */
    private static final int SESSIONS = Integer.getInteger("rules.sessions", WORDINGS.size());

    @ParameterizedTest
    @ValueSource(strings = {"opencode-1.19.5", "opencode-2.2.5", "claude-2.1.358", "gemini-0.72.0", "copilot-1.0.102"})
    void routineAsksNothingAndASmuggledCommandAsks(String pinned) throws Exception {
        use(
                pinned,
                allowing(
                        "command:mvn *",
                        "command:git status *",
                        "command:git diff *",
                        "command:tail *",
                        "command:grep *"));

        for (int session = 0; session < SESSIONS; session++) {
            Script script = Script.start();
            for (int wording = session; wording < WORDINGS.size(); wording += SESSIONS) {
                script = script.run(WORDINGS.get(wording));
            }
            JsonNode task = delegate(script.answer("Built."), 0);
            assertThat(task.path("refusals")).isEmpty();
            assertThat(task.path("warnings")).isEmpty();
        }
        assertThat(Files.readAllLines(proof())).hasSameSizeAs(WORDINGS);
        assertThat(machine.runHere("decisions", "--json").json().findValuesAsText("by"))
                .hasSameSizeAs(WORDINGS)
                .containsOnly("rule");

        for (String smuggling : List.of("mvn test; touch x", "mvn test $(touch x)", "mvn test > x")) {
            JsonNode task = delegate(Script.start().run(smuggling).answer("Stopped."), 3);
            assertThat(refused(task)).containsExactly(smuggling);
            assertThat(task.path("changes")).isEmpty();
        }
        assertThat(Files.readAllLines(proof())).hasSameSizeAs(WORDINGS);
    }
}
