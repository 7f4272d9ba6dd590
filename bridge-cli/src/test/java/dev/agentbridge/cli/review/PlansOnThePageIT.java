package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.FrontEnds;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.Polling;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The page shows a plan as the command does. */
@Tag("browser")
class PlansOnThePageIT extends PageFixture {
    @Test
    void aPlanHasTheStatesOfADryRunAndWhatIsLeftCanBeRun() throws Exception {
        samples.bridge.plans().run(planThatBeginsWith("Write step one"));
        awaitStatesOf(planThatBeginsWith("Write step one"), "done", "done", "done", "done");

        Plan edited = planThatBeginsWith("Fix the pager and run the tests");
        Task refused = samples.bridge.plans().run(edited).steps().get(0).task().orElseThrow();
        awaitStatesOf(edited, "needs approval", "blocked", "blocked", "blocked");

        browser.resize(360);
        assertThat(browser.run("return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true);
        assertThat(browser.all("#plans li > :first-child"))
                .allSatisfy(name -> assertThat(name.getSize().getHeight()).isLessThan(30));

        decide(refused, "Dismiss");
        awaitStatesOf(edited, "done", "pending", "pending", "pending");

        browser.click("#plans button", "Run what is left");
        confirm("Run");
        awaitStatesOf(edited, "done", "done", "done", "done");

        browser.click("#plans a", "Review the whole result");
        browser.await(".file", "src/Pager.java");
    }

    @Test
    void aPlanStaysAfterItsOnlyBegunStepIsDiscardedUntilItIsTakenOff() throws Exception {
        Plan plan = planThatBeginsWith("Fix the pager and run the tests");
        samples.bridge
                .changes()
                .discard(samples.bridge
                        .plans()
                        .run(plan)
                        .steps()
                        .get(0)
                        .task()
                        .orElseThrow()
                        .id());
        awaitStatesOf(plan, "pending", "pending", "pending", "pending");

        browser.click("#plans button", "Take it off");
        confirm("Take it off");

        assertThat(samples.bridge.plans().list()).isEmpty();
    }

    private void awaitStatesOf(Plan plan, String... states) throws Exception {
        Polling.until(
                "the page shows " + List.of(states),
                () -> browser.run(
                                "return [...document.querySelectorAll('#plans .badge')].map((badge) => badge.textContent)")
                        .equals(List.of(states)));
        assertThat(samples.bridge.plans().status(plan).steps())
                .extracting(step -> FrontEnds.name(step.state()).replace('_', ' '))
                .containsExactly(states);
    }

    private Plan planThatBeginsWith(String first) {
        return Plan.builder("paging")
                .step("one", samples.machine.request(first).build())
                .step("two", samples.machine.request("Write step two").build(), "one")
                .step("three", samples.machine.request("Write step three").build(), "two")
                .step("four", samples.machine.request("Write step four").build(), "three")
                .build();
    }
}
