package dev.agentbridge.examples.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.Rerun;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.examples.PagerAgent;
import dev.agentbridge.examples.PagerProject;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.Verification;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.WebElement;

@Tag("browser")
class ReviewPageIT {
    private static Browser browser;

    private SampleTasks samples;
    private ReviewServer server;

    @BeforeAll
    static void startBrowser(@TempDir Path profile) throws IOException {
        browser = new Browser(profile);
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    @BeforeEach
    void openPage(@TempDir Path directory) throws Exception {
        samples = new SampleTasks(directory);
        server = ReviewServer.start(samples.bridge);
        browser.complaints();
        browser.open(server.address().toString());
        browser.await("#count", "0 pending");
    }

    @AfterEach
    void closePage() {
        browser.open("about:blank");
        server.close();
        samples.close();
    }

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
        browser.click(card(rerun) + " summary", "Review");
        browser.await(card(rerun) + " .added", "size - 1");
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
        browser.click("dialog button", "Cancel");
        assertThat(samples.bridge.approvals().decisions()).isEmpty();

        decide(task, "Approve");
        Task rerun = samples.rerunOf(task);
        assertThat(rerun.grants()).containsExactly(Grant.command(SampleTasks.TESTS));

        browser.await("#changes " + card(rerun), "verified");
        browser.click("#settled " + card(task) + " a", "Re-run as");
        assertThat(browser.address()).endsWith(card(rerun));
        browser.click(card(rerun) + " summary", "Review");
        browser.await(card(rerun) + " .removed", PagerProject.BROKEN.strip());
        decide(rerun, "Apply");
        browser.await("#settled " + card(rerun), "applied");
        assertThat(samples.machine.pager()).isEqualTo(PagerAgent.FIXED);
    }

    @Test
    void dismissesAndDiscards() throws Exception {
        Task task = samples.refused();

        decide(task, "Dismiss");
        browser.click("#changes " + card(task) + " summary", "Review");
        decide(task, "Discard");

        browser.await("#settled " + card(task), "discarded");
        assertThat(samples.bridge.approvals().decisions())
                .extracting(Decision::action)
                .containsExactly("dismiss", "discard");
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
        browser.await("article", "git push --tags");

        browser.click("dialog button", "Allow");
        browser.await("dialog .problem", "is not waiting");
        browser.click("dialog button", "Cancel");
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
                .containsExactly("allow");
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
        browser.click(card(task) + " summary", "Review");

        browser.await(card(task) + " h3", SampleTasks.MARKUP);
        browser.await(card(task) + " .file code", "<b>.txt");
        for (String part : List.of(".refusals", ".added")) {
            browser.await(card(task) + " " + part, SampleTasks.MARKUP + "\\u{202e}");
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

    private static void decide(Task task, String action) throws Exception {
        browser.click(card(task) + " button", action);
        browser.click("dialog button", action);
        Polling.eventually(
                "the closing of the dialog",
                () -> Optional.of(browser.all("dialog")).filter(List::isEmpty));
    }

    private static String card(Task task) {
        return "#task-" + task.id();
    }
}
