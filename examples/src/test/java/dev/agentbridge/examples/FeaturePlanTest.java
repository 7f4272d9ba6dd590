package dev.agentbridge.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.Verification;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.PagerProject;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@NeedsSh
class FeaturePlanTest {
    private static final String VERIFY = "./mvnw -q test || { echo the-last-page-is-wrong; exit 1; }";
    private static final Script FEATURE =
            Script.start().write("src/Search.java", "class Search {}\n").answer("Written.");
    private static final Script TESTS =
            Script.start().write("src/SearchTest.java", "class SearchTest {}\n").answer("Tested.");

    private PagerProject machine;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        machine = new PagerProject(directory);
    }

    @Test
    void repairsFromTheFailingOutputAndTheLastStepCarriesTheWholeChain() throws Exception {
        try (AgentBridge bridge = bridge(
                FEATURE,
                Script.start().write("src/Pager.java", PagerAgent.FIXED).answer("Repaired."))) {
            Task last = runPlan(bridge);

            assertThat(last.attempts()).hasSize(2);
            assertThat(bridge.changes().apply(last.id()))
                    .isInstanceOfSatisfying(
                            ApplyResult.Applied.class,
                            applied -> assertThat(applied.changes())
                                    .extracting(Change::path)
                                    .containsExactly("src/Pager.java", "src/Search.java", "src/SearchTest.java"));
        }
    }

    @Test
    void givesUpAfterTwoRepairs() throws Exception {
        try (AgentBridge bridge = bridge(FEATURE, Script.start().answer("It looks fine to me."))) {
            assertThat(runPlan(bridge).verification().map(Verification::passed)).contains(false);
            assertThat(bridge.tasks().list()).flatMap(Task::attempts).hasSize(4);
        }
    }

    @Test
    void stopsAtAStepThatNeedsItsOwner() throws Exception {
        try (AgentBridge bridge = bridge(Script.start().write("notes", "").run("make"), Script.start())) {
            assertThat(runPlan(bridge).needsDecision()).isTrue();
            assertThat(bridge.tasks().list()).hasSize(1);
        }
    }

    @Test
    void theProgramAppliesTheFeaturesThatPassAndNamesTheOthers() throws Exception {
        Path script = PlainAgent.install(machine).home.resolve("agent.sh");
        Files.writeString(script, """
                feature=$(grep -Eo 'good|bad' | head -n 1)
                echo step >> "${feature:-repair}.txt"
                printf 'say Done.\\ndone\\n'
                """);

        ProcessBuilder program =
                machine.process(PagerProject.java(FeaturePlan.class, "! ls b?d.txt >/dev/null", "good", "bad"));
        String printed = machine.run(program, 1);

        assertThat(printed.lines().map(line -> line.split(":", 2)[0])).containsExactly("Applied", "Not applied");
        assertThat(machine.project.resolve("good.txt")).hasContent("step\nstep\n");
        assertThat(machine.project.resolve("bad.txt")).doesNotExist();
        assertThat(machine.run(program, 1)).as("a second run").isEqualTo(printed);
    }

    private AgentBridge bridge(Script feature, Script repair) {
        return machine.bridge()
                .adapter(ScriptedAgent.choosing(run -> run.prompt().contains("# Repair")
                        ? repair
                        : run.prompt().contains("Add tests for") ? TESTS : feature))
                .open();
    }

    private Task runPlan(AgentBridge bridge) throws Exception {
        bridge.plans().run(FeaturePlan.of("Add a search", VERIFY, machine.project));
        return bridge.tasks().list().get(0);
    }
}
