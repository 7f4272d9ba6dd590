package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.TaskHandle;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** The page tells the truth about what is decided, whatever happens meanwhile, and can be used by keyboard. */
@Tag("browser")
class OwnersViewIT extends PageFixture {
    @Test
    void aConfirmationClosesAndSaysWhyWhenItsTaskIsDecidedElsewhere() throws Exception {
        Task task = samples.completed();
        review(task);
        browser.click(".decisions button", "Discard");
        assertThat(browser.await("dialog", "cannot be undone").getAccessibleName())
                .isEqualTo("Discard the changes to 1 file?");

        samples.bridge.changes().apply(task.id());

        browser.await("#notice", "applied elsewhere");
        awaitNoDialog();
    }

    @Test
    void theWholeRequestAndASettledTasksResultCanBeRead() throws Exception {
        String text = "Fix the last page, " + "and take care ".repeat(20) + "to the very end";
        Task task = samples.bridge
                .tasks()
                .run(samples.machine
                        .request(text)
                        .criteria(List.of("No page is lost"))
                        .context("Seen on Monday")
                        .build());
        samples.bridge.changes().apply(task.id());

        browser.click("#settled " + card(task) + " summary", "Details");
        browser.click(card(task) + " summary", "The whole request");

        assertThat(browser.await(card(task) + " dl", text).getText()).contains("No page is lost", "Seen on Monday");
        browser.await(card(task) + " .quote", "Fixed the last page.");
        review(task);
        browser.await(".added", "size - 1");
    }

    @Test
    void aPastedDirectoryIsConfirmedByItsRealPathAfterEnter() throws Exception {
        Task task = samples.suspected();
        Path real = Files.createDirectory(samples.machine.home.resolve("a+b c"));
        Path link = Files.createSymbolicLink(samples.machine.home.resolve("innocent"), real);

        browser.await(card(task) + " input[type=text]", "").sendKeys("  " + link + " ", Keys.ENTER);

        browser.await("dialog .option", "dir:" + real);
        browser.click("dialog button", "Approve");
        assertThat(samples.rerunOf(task).grants()).containsExactly(Grant.directory(real));
    }

    @Test
    void aLongConfirmationOpensAtItsQuestionWithItsButtonsInSight() throws Exception {
        samples.bridge
                .tasks()
                .submit(samples.machine
                        .request("Run a long script")
                        .waitForApproval(Duration.ofMinutes(10))
                        .build());

        browser.click("article button", "Allow once");

        assertThat(browser.isInSight(browser.await("dialog h2", "Allow this one call?")))
                .isTrue();
        assertThat(browser.isInSight(browser.await("dialog button", "Go back"))).isTrue();
        assertThat(browser.await("dialog .body", "").getDomProperty("scrollTop"))
                .isEqualTo("0");
        browser.focused().sendKeys(Keys.ESCAPE);
        awaitNoDialog();
        assertThat(browser.focused().getText()).isEqualTo("Allow once…");
    }

    @Test
    void aSlowApplyShowsThatItWorksIgnoresEscapeAndItsFailureReachesTheCard() throws Exception {
        String verify = "test ! -e newer || { until test -e $HOME/go; do sleep 0.1; done; echo clash; exit 1; }";
        Task task = samples.bridge
                .tasks()
                .run(samples.machine.request("Fix the last page").verify(verify).build());
        samples.machine.commit("newer", "");
        browser.await(card(task), "verified");
        review(task);
        browser.click(".decisions button", "Apply");
        browser.click("dialog button", "Apply");

        browser.await("dialog .progress", "may take a while");
        browser.focused().sendKeys(Keys.ESCAPE, Keys.ESCAPE, Keys.ESCAPE);
        assertThat(browser.all("dialog[open]")).hasSize(1);
        Files.createFile(samples.machine.home.resolve("go"));

        browser.await(".decisions .problem", "Nothing was applied");
        browser.await(card(task), "failed at the last apply");
        assertThat(badges(task)).containsExactly("last apply failed", "verified");
    }

    @Test
    void aDiffThatFailsToLoadCanBeTriedAgain() throws Exception {
        Task task = samples.completed();
        browser.block(List.of("*/diff"));

        browser.click(card(task) + " a", "Review");
        assertThat(browser.await("#view .problem", "could not be loaded").getText())
                .doesNotContain("start it again");
        browser.block(List.of());
        browser.click("#view button", "Try again");

        browser.await(".decisions button", "Apply");
    }

    @Test
    void aTaskThatIsHeldUpIsNotGreenAndApplyIsNotItsMainButton() throws Exception {
        Task stray = samples.documented(List.of("src"));
        Task refused = samples.refused();
        browser.await(card(refused), "needs approval");
        browser.await(card(stray), "out of scope");

        assertThat(badges(stray)).containsExactly("out of scope");
        assertThat(badges(refused)).containsExactly("needs approval", "verified");
        review(stray);
        assertThat(browser.all("button.primary")).isEmpty();
        assertThat(browser.all(".file :checked"))
                .extracting(control -> control.getDomAttribute("aria-label"))
                .containsExactly("Apply src/Pager.java");
        assertThat(browser.await(".added code", "[group]").getText()).isEqualTo("##[group] Paging");
    }

    @Test
    void aRedrawKeepsWhatIsTickedAndWhereTheFocusIs() throws Exception {
        Task task = samples.refused();
        browser.click(card(task) + " .option", "wide");
        String focused = browser.focused().getDomAttribute("id");

        samples.bridge.changes().apply(task.id());
        browser.await(card(task) + " .badge", "applied");

        assertThat(browser.all(card(task) + " .option :checked")).hasSize(2);
        assertThat(browser.focused().getDomAttribute("id")).isEqualTo(focused).endsWith("auto");
    }

    @Test
    void localhostLeadsToThePage() throws Exception {
        browser.open("about:blank");

        browser.open(server.address().toString().replace("127.0.0.1", "localhost"));

        browser.await("#count", "0 pending");
    }

    @Test
    void afterADecisionTheFocusGoesToATaskThatIsStillOpen() throws Exception {
        Task other = samples.suspected();
        Task task = samples.suspected();
        browser.await("#count", "2 pending");

        decide(task, "Dismiss");

        browser.await("#settled " + card(task), "dismissed");
        Polling.until(
                "the move of the focus",
                () -> ("card-" + other.id()).equals(browser.focused().getDomAttribute("id")));
    }

    @Test
    void aDirectoryThatCannotBeGrantedIsRefusedBeforeTheQuestionAndNoneCanBeRemembered() throws Exception {
        Task task = samples.suspected();
        browser.await(card(task) + " input[type=text]", "").sendKeys(samples.machine.home.toString(), Keys.ENTER);

        browser.await(card(task) + " .problem", "home directory");
        assertThat(browser.all("dialog")).isEmpty();
        assertThat(texts(card(task) + " label")).noneMatch(label -> label.contains("Always"));
        assertThat(samples.bridge.approvals().decisions()).isEmpty();
    }

    @Test
    void twoClicksAtOnceOpenOneQuestion() throws Exception {
        Task task = samples.refused();
        browser.run("arguments[0].click(); arguments[0].click();", browser.await(card(task) + " button", "Dismiss"));

        assertThat(browser.all("dialog")).hasSize(1);
    }

    @Test
    void anAnsweredTaskStaysOnTheScreenAndEachSectionHasALink() throws Exception {
        for (int i = 0; i < 4; i++) {
            samples.refused();
        }
        TaskHandle task = samples.bridge
                .tasks()
                .submit(samples.machine
                        .request("Ask once and go on")
                        .waitForApproval(Duration.ofMinutes(10))
                        .build());
        browser.click("article button", "Allow once");
        confirm("Allow");

        WebElement card = browser.await("#running #card-" + task.id(), "");
        awaitInSight(card);
        browser.click("#sections a", "Decide 4");
        Polling.until("the first section is in sight", () -> !browser.isInSight(card));
        browser.click("#sections a", "Under way 1");
        awaitInSight(card);
    }

    @Test
    void theAdviceForAStoppedServerIsInSightFarDownThePage() throws Exception {
        review(samples.large(3, 200));
        browser.run("scrollTo(0, 5000)");
        server.close();

        awaitInSight(browser.await("#problem", "start it again"));
    }
}
