package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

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
        browser.click(card(task) + " button", "Discard");
        assertThat(browser.await("dialog", "cannot be undone").getAccessibleName())
                .isEqualTo("Discard the changes to 1 file?");

        samples.bridge.changes().apply(task.id());

        browser.await("#notice", "applied elsewhere");
        awaitNoDialog();
        assertThat(browser.focused().getDomAttribute("id")).isEqualTo("task-" + task.id());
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
        browser.click(card(task) + " summary", "See the changes");

        assertThat(browser.await(card(task) + " dl", text).getText()).contains("No page is lost", "Seen on Monday");
        browser.await(card(task) + " .quote", "Fixed the last page.");
        browser.await(card(task) + " .added", "size - 1");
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
        browser.click(card(task) + " button", "Apply");
        browser.click("dialog button", "Apply");

        browser.await("dialog .progress", "may take a while");
        browser.focused().sendKeys(Keys.ESCAPE, Keys.ESCAPE, Keys.ESCAPE);
        assertThat(browser.all("dialog[open]")).hasSize(1);
        Files.createFile(samples.machine.home.resolve("go"));

        browser.await("dialog .problem", "Nothing was applied");
        browser.await(card(task), "failed at the last apply");
        assertThat(badges(task)).containsExactly("verify failed");
    }

    @Test
    void aDiffThatFailsToLoadCanBeTriedAgain() throws Exception {
        Task task = samples.completed();
        browser.block(List.of("*/diff"));

        browser.click(card(task) + " summary", "Review");
        assertThat(browser.await(card(task) + " .problem", "could not be loaded")
                        .getText())
                .doesNotContain("start it again");
        browser.block(List.of());
        browser.click(card(task) + " button", "Try again");

        browser.await(card(task) + " button", "Apply");
    }

    @Test
    void aTaskThatIsHeldUpIsNotGreenAndApplyIsNotItsMainButton() throws Exception {
        Task stray = samples.documented(List.of("src"));
        Task refused = samples.refused();
        review(refused);
        review(stray);

        assertThat(badges(stray)).containsExactly("out of scope");
        assertThat(badges(refused)).containsExactly("needs approval", "verified");
        assertThat(browser.all("button.primary"))
                .extracting(WebElement::getText)
                .containsExactly("Approve…");
        assertThat(browser.all(card(stray) + " .ticked :checked"))
                .extracting(WebElement::getAccessibleName)
                .containsExactly("Apply src/Pager.java");
        assertThat(browser.await(card(stray) + " .added", "[group]").getText()).isEqualTo("+##[group] Paging");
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
                () -> ("task-" + other.id()).equals(browser.focused().getDomAttribute("id")));
    }
}
