package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.TaskManager;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a plan's steps start from one another's work. */
@NeedsSh
class PlanMergingTest {
    private static final String CSV = "perl -pi -e s/^1/csv/ report";
    private static final String JSON = "perl -pi -e s/^9/json/ report; touch json";

    private ScriptedOwner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"echo more >> report", "rm json", "touch stray"})
    void aStepMayNotChangeOrUndoWhatItDoesNotOwn(String script) throws Exception {
        Task last = lastTaskOf(diamond(CSV, JSON, script));

        assertThat(last.outOfScope()).containsExactly(script.substring(script.lastIndexOf(' ') + 1));
        assertThat(owner.apply(last, ApplyOptions.toCheckout())).contains(Obstacle.Kind.OUT_OF_SCOPE);
    }

    @Test
    void aStepResolvesTheConflictsOfThoseBeforeItWhateverItOwns() throws Exception {
        String clashing = "perl -pi -e s/^1/json/ report";
        assertThat(lastTaskOf(diamond(CSV, clashing, "true")).conflicts()).containsExactly("report");

        Task resolved =
                lastTaskOf(diamond(CSV, clashing, "perl -ni -e 'print unless /^[<=>]/' report; printenv PROMPT"));

        assertThat(owner.apply(resolved, ApplyOptions.toCheckout())).isEmpty();
        assertThat(owner.machine.project.resolve("report")).content().startsWith("csv\njson\n2\n");
        assertThat(owner.bridge.tasks().log(resolved.id(), TaskManager.Log.STDOUT))
                .contains("# Conflicts", "whatever paths you own");
    }

    @Test
    void aConflictThatCannotBeMarkedLosesNeitherSide() throws Exception {
        Task last = lastTaskOf(diamond("head -c 5 /dev/zero > logo", "head -c 6 /dev/zero > logo", "true"));

        assertThat(last.failure().orElseThrow().message()).contains("logo", "come after the other");
    }

    @Test
    void stepsThatBeganOnDifferentCommitsAreJoinedOnTheNewer() throws Exception {
        Plan.Builder plan = Plan.builder("p").step("a", step("touch a"));
        lastTaskOf(plan);
        owner.commit("touch owners");

        Task last = lastTaskOf(plan.step("b", step("touch b")).step("c", step("cat a b owners > c"), "a", "b"));

        assertThat(ScriptedOwner.paths(last)).containsExactly("a", "b", "c");
        assertThat(owner.apply(last, ApplyOptions.toCheckout())).isEmpty();
    }

    @Test
    void aStepThatIsAddedAfterTheApplyBringsOnlyItsOwnChanges() throws Exception {
        Plan.Builder plan = diamond(CSV, JSON, "mkdir docs; cp report docs");
        assertThat(owner.apply(lastTaskOf(plan), ApplyOptions.asCommit())).isEmpty();

        Task news = lastTaskOf(plan.step("news", step("cp docs/report news"), "docs"));

        assertThat(ScriptedOwner.paths(news)).containsExactly("news");
        assertThat(owner.apply(news, ApplyOptions.toCheckout())).isEmpty();
    }

    private Plan.Builder diamond(String csv, String json, String docs) {
        return Plan.builder("export")
                .step("model", step("seq 9 > report"))
                .step("csv", step(csv), "model")
                .step("json", step(json), "model")
                .step("docs", owner.request(docs).owns(List.of("docs")).build(), "csv", "json");
    }

    private TaskRequest step(String script) {
        return owner.request(script).build();
    }

    private Task lastTaskOf(Plan.Builder plan) throws InterruptedException {
        List<? extends PlanStatus.Step> steps =
                owner.bridge.plans().run(plan.build()).steps();
        return steps.get(steps.size() - 1).task().orElseThrow();
    }
}
