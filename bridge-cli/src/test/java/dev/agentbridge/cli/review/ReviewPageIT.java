package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.Rerun;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.cli.PagerAgent;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.StandingRule;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.Verification;
import dev.agentbridge.testing.PagerProject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

@Tag("browser")
class ReviewPageIT extends PageFixture {
    @Test
    void showsEveryKindOfTaskAsItArrivesInLightAndDark() throws Exception {
        Task approved = samples.refused();
        Task rerun = samples.bridge.approvals().approve(approved.id(), Rerun.with(Grant.command(SampleTasks.TESTS)));
        samples.imported();
        Task suspected = samples.suspected();
        Task refused = samples.refused();
        samples.waiting();

        browser.await("#count", "4 pending");
        browser.await(card(suspected) + " .refusals .badge", "suspected");
        assertThat(browser.all(card(refused) + " .refusals .badge")).isEmpty();
        assertThat(browser.all(card(refused) + " .option:has(:checked) code"))
                .extracting(WebElement::getText)
                .containsExactly("command:" + SampleTasks.TESTS);
        assertThat(browser.all(card(refused) + " .option:has(.badge.bad) code"))
                .extracting(WebElement::getText)
                .containsExactly("auto");
        browser.await(card(rerun) + " .verdict", "Passed");
        browser.photograph("queue");

        String light = browser.all("body").get(0).getCssValue("background-color");
        browser.prefer("dark");
        assertThat(browser.all("body").get(0).getCssValue("background-color")).isNotEqualTo(light);
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void approvesAfterAConfirmationLinksToTheRerunAndAppliesIt() throws Exception {
        Task task = samples.refused();
        browser.click(card(task) + " button", "Approve");
        browser.click("dialog button", "Go back");
        assertThat(samples.bridge.approvals().decisions()).isEmpty();

        decide(task, "Approve");
        Task rerun = samples.rerunOf(task);
        assertThat(rerun.grants()).containsExactly(Grant.command(SampleTasks.TESTS));

        browser.await("#changes " + card(rerun), "verified");
        assertThat(browser.all(card(task))).as("the replaced task's card").isEmpty();
        browser.await(card(rerun) + " .chain", "approved");
        review(rerun);
        browser.await(".removed", PagerProject.BROKEN.strip());
        decide(rerun, "Apply");
        backToTheBoard();
        browser.await("#settled " + card(rerun), "applied");
        assertThat(samples.machine.pager()).isEqualTo(PagerAgent.FIXED);
    }

    @Test
    void dismissesAndDiscards() throws Exception {
        Task task = samples.refused();

        decide(task, "Dismiss");
        browser.await("#changes " + card(task), "");
        review(task);
        decide(task, "Discard");
        backToTheBoard();

        browser.await("#settled " + card(task), "discarded");
        assertThat(samples.bridge.approvals().decisions())
                .extracting(Decision::action)
                .containsExactly(Decision.Action.DISMISS, Decision.Action.DISCARD);
        assertThat(samples.machine.pager()).isEqualTo(PagerProject.BROKEN);
    }

    @Test
    void aTypedDirectoryOutlivesARefreshAndIsGranted() throws Exception {
        Task task = samples.suspected();
        Path cache = Files.createDirectory(samples.machine.home.resolve("cache"));
        browser.await(card(task) + " input[type=text]", "").sendKeys(cache.toString());
        samples.refused();
        browser.await("#count", "2 pending");

        decide(task, "Approve");

        assertThat(samples.rerunOf(task).grants()).containsExactly(Grant.directory(cache));
    }

    @Test
    void aConfirmationThatWasLeftOpenDoesNotAllowTheNextRequest() throws Exception {
        TaskHandle task = samples.waiting();
        browser.click("article button", "Allow once");
        browser.await("dialog", "git tag v2.1");
        samples.bridge
                .approvals()
                .allow(task.id(), samples.heldOn(task, "git tag v2.1").id());
        browser.await("#notice", "answered elsewhere");
        awaitNoDialog();
        browser.await("article .refusals", "git push --tags");
        decide(samples.bridge.tasks().get(task.id()), "Decline");

        assertThat(task.await().refusals())
                .containsExactly(Refusal.of(Refusal.COMMAND, "git push --tags").withReason(Refusal.Reason.DECLINED));
    }

    @Test
    void allowsAWaitingCall() throws Exception {
        TaskHandle task = samples.waiting();

        decide(samples.bridge.tasks().get(task.id()), "Allow");

        browser.await("article", "git push --tags");
        assertThat(samples.bridge.approvals().decisions())
                .extracting(Decision::action)
                .containsExactly(Decision.Action.ALLOW);
    }

    @Test
    void anImportedRequestIsShownWholeBeforeItIsApproved() throws Exception {
        Task task = samples.imported();
        browser.click(card(task) + " button", "Approve");

        assertThat(browser.await("dialog", "another machine").getText())
                .contains("Then tidy the imports.", "The nightly build fails", "The last page is shown");
        assertThat(browser.all("dialog :checked")).isEmpty();
        browser.photograph("confirm");
        browser.click("dialog label", "imported verify command");
        browser.click("dialog button", "Approve");

        assertThat(samples.rerunOf(task).verification().map(Verification::passed))
                .contains(true);
    }

    @Test
    void agentTextIsShownAsText() throws Exception {
        Task task = samples.hostile();
        review(task);
        browser.await(card(task) + " h3", SampleTasks.MARKUP);
        browser.await(".file code", "<b>.txt");
        for (String part : List.of(".refusals", ".added")) {
            browser.await("#view " + part, SampleTasks.MARKUP + "\\u{202e}");
        }
        assertThat(browser.all("img, b")).isEmpty();
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void aWideOptionIsNotPickedJustBecauseItIsTheOnlyOne() throws Exception {
        Task task = samples.hostile();

        assertThat(browser.await(card(task) + " button", "Approve").isEnabled()).isFalse();
        browser.click(card(task) + " .option", "wide");
        browser.click(card(task) + " button", "Approve");

        browser.await("dialog .badge", "wide");
    }

    @Test
    void theTokenLeavesTheAddressBarAndOutlivesAReload() throws Exception {
        Task task = samples.refused();
        assertThat(browser.address()).doesNotContain("token");

        browser.reload();

        browser.await(card(task), "Fix the pager");
    }

    @Test
    void withAWrongTokenThePageSaysWhatToOpen() throws Exception {
        samples.refused();
        browser.open("about:blank");

        browser.open(server.address().resolve("/#token=guess").toString());

        browser.await("#problem", "printed in your terminal");
        assertThat(browser.all("article")).isEmpty();
    }

    @Test
    void aHostIsAllowedAlwaysInThisRepository() throws Exception {
        Task task = samples.refusedAHost();

        browser.await(card(task) + " .refusals", "repo.example.org");
        browser.click(card(task) + " label", "Always in this repository");
        decide(task, "Approve");

        assertThat(samples.rerunOf(task).grants()).containsExactly(Grant.host("repo.example.org"));
        assertThat(samples.bridge.rules().list(samples.machine.project))
                .extracting(StandingRule::rule)
                .containsExactly(Rule.allow("host:repo.example.org"));
    }

    @Test
    void aWaitingCallIsAllowedAlwaysAndTheNextDeclinedWithAReason() throws Exception {
        TaskHandle task = samples.waiting();

        browser.click("article button", "Always in this repository");
        browser.await("dialog .option", "command:git tag v2.1");
        browser.click("dialog button", "Allow");
        browser.await("article .refusals", "git push --tags");
        browser.click("article button", "Decline");
        browser.await("dialog input", "").sendKeys("I push by hand.", Keys.ENTER);

        task.await();
        assertThat(samples.bridge.rules().all())
                .extracting(StandingRule::rule)
                .containsExactly(Rule.allow("command:git tag v2.1"));
        assertThat(samples.bridge.approvals().decisions())
                .last()
                .extracting(Decision::detail)
                .asString()
                .contains("I push by hand.");
    }

    @Test
    void aRunningTaskShowsItsEventsAndIsCanceled() throws Exception {
        TaskHandle task = samples.bridge
                .tasks()
                .submit(samples.machine.request("Take your time").build());

        browser.await("#running .events", "changed src/Pager.java");
        browser.click("article button", "Cancel");
        browser.click("dialog button", "Stop the task");

        assertThat(task.await().cancelReason()).contains("it was canceled on the review page");
        browser.await("#changes .badge", "canceled");
    }
}
