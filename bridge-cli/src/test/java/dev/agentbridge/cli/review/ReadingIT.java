package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.PagerAgent;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.PagerProject;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.WebElement;

/** Reading a task's changes in its own view. */
@Tag("browser")
class ReadingIT extends PageFixture {
    @Test
    void theViewHasAnAddressAndOpensWithTheVerdictTheCountsAndTheCheckFiles() throws Exception {
        samples.machine.commit("tests/PagerTest.java", "class PagerTest { int expected = 3; }\n");
        String report =
                "mkdir -p target/surefire-reports; echo '<testsuite><testcase name=\"a\"/><testcase name=\"b\"/></testsuite>' > target/surefire-reports/TEST-a.xml";
        Task task = samples.bridge
                .tasks()
                .run(samples.machine
                        .request("Fix the last page")
                        .verify(report + "; grep -q 4 tests/*")
                        .build());
        Files.writeString(
                task.worktree().orElseThrow().resolve("tests/PagerTest.java"),
                "class PagerTest { int expected = 4; }\n");
        samples.bridge.changes().amend(task.id());
        review(task);

        browser.openInNewTab(browser.address());

        assertThat(browser.await("#view .verdict", "Needs review").getText())
                .contains("2 tests ran", "It fails with your check files");
        browser.await(".file .concern", "Passes only with its changes to PagerTest.java");
        assertThat(texts(".file > header code")).containsExactly("tests/PagerTest.java", "src/Pager.java");
        assertThat(texts(".file-list .badge")).containsExactly("check");
        browser.await(".added mark", "4");
        // This is the manual's picture, which should name no temporary folder.
        browser.run("document.querySelector('#view p.meta > :nth-child(3)').textContent = '~/pager'");
        browser.photograph("view");

        browser.click(".file .concern button", "Accept");
        confirm("Accept");
        browser.await("#view .verdict", "Passed");
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void linesHaveNumbersColoursAndChangedWordsUnifiedOrSideBySide() throws Exception {
        review(samples.completed());
        browser.await(".row.added", "size - 1");

        assertThat(texts(".added .t-keyword")).containsExactly("class", "int");
        assertThat(String.join("", texts(".added mark")).strip()).isEqualTo("- 1");
        assertThat(browser.all(".row button.number"))
                .extracting(control -> control.getDomAttribute("aria-label"))
                .containsExactly("Comment on removed line 1", "Comment on line 1");

        browser.click(".toolbar label", "Side by side");
        browser.await(".row.split", "size - 1");
        assertThat(texts(".row.split code")).containsExactly(PagerProject.BROKEN.strip(), PagerAgent.FIXED.strip());
    }

    @Test
    void everyLineOfALargeChangeCanBeFoundAndItsFileNameStaysInView() throws Exception {
        review(samples.large(30, 250));

        assertThat(browser.run("return document.body.textContent.includes('file 29 line 240.')"))
                .isEqualTo(true);
        assertThat(browser.all(".row").size()).isLessThan(1000);
        browser.press("/");
        browser.press("FILE 20 line 140.");

        awaitInSight(browser.await(".found", "file 20 line 140."));
        assertThat(texts(".search output")).containsExactly("1 of 1");
        awaitInSight(browser.await(".file:has(.found) > header", "src/Part0020.java"));
        assertThat(browser.isInSight(browser.await(".decisions button", "Apply")))
                .isTrue();
    }

    @Test
    void keysMoveBetweenFilesAndTicksMarksDraftsAndThePlaceSurvive() throws Exception {
        Task task = samples.large(8, 120);
        review(task);
        browser.press("jjjkv");
        browser.await(".entry.viewed", "Part0000.java");
        browser.click("input[aria-label='Apply src/Part0002.java']", "");
        browser.click(".entry", "Part0005.java");
        browser.click("[id$='Part0005.java'] [aria-label='Comment on line 3']", "");
        browser.press("Not this.");

        samples.refused();
        browser.await("#count", "1 pending");
        browser.reload();

        WebElement draft = browser.await(".comment textarea", "");
        assertThat(draft.getDomProperty("value")).isEqualTo("Not this.");
        awaitInSight(draft);
        assertThat(texts(".file.folded > header code")).containsExactly("src/Part0000.java");
        assertThat(browser.all(".file > header > input:not(:checked)"))
                .extracting(control -> control.getDomAttribute("aria-label"))
                .containsExactly("Apply src/Part0002.java");
    }

    @Test
    void commentsOnLinesBecomeOneFollowUp() throws Exception {
        Task task = samples.documented(List.of("."));
        review(task);
        browser.click("[id$='Pager.java'] [aria-label='Comment on removed line 1']", "");
        browser.press("Why did this go?");
        browser.click("[id$='NOTES.md'] [aria-label='Comment on line 1']", "");
        browser.press("Write a sentence.");
        browser.click(".decisions button", "Ask for changes (2)");
        browser.await("dialog textarea", "").sendKeys("Nearly there.");
        confirm("Start");

        assertThat(followUpOf(task).request().text())
                .containsSubsequence(
                        "Nearly there.",
                        "src/Pager.java, removed line 1:\n> " + PagerProject.BROKEN + "Why did this go?",
                        "NOTES.md, line 1:\n> ##[group] Paging\nWrite a sentence.");
    }

    @Test
    void anAmendOnTheCommandLineRedrawsTheDiffWhichCanThenBeApplied() throws Exception {
        Task task = samples.completed();
        review(task);
        browser.click("[aria-label='Comment on line 1']", "");
        browser.press("Follow this line.");
        browser.click(".file label", "Viewed");
        Files.writeString(task.worktree().orElseThrow().resolve("src/Pager.java"), "amended\n" + PagerAgent.FIXED);
        samples.bridge.changes().amend(task.id());

        browser.await(".added", "amended");
        browser.await("textarea[aria-label='Comment on src/Pager.java, line 2']", "");
        decide(task, "Apply");

        assertThat(samples.machine.pager()).startsWith("amended\n");
    }

    @Test
    void persianWordsAndJoinedEmojiStayWhole() throws Exception {
        String whole = "\u0645\u06cc\u200c\u0631\u0648\u0645 \ud83d\udc69\u200d\ud83d\udcbb";
        review(samples.changing(Map.of("a.txt", whole + " is\u200dAdmin\n")));
        browser.await(".row.added", "Admin");

        assertThat(texts(".added code")).contains(whole + " is\\u{200d}Admin");
    }

    @Test
    void maskedKeysAndWindowsLineEndsLeaveTheLinesAsTheyAre() throws Exception {
        String key = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + ("MIIE" + "q7Zw".repeat(15) + "\n").repeat(3)
                + "-----END RSA " + "PRIVATE KEY-----\n";
        review(samples.changing(Map.of("a.txt", "one\r\ntwo\r\n", "key.txt", key + "after\n")));

        browser.await(".row:has([data-number='6'])", "after");
        assertThat(texts("[id='file/key.txt'] code")).noneMatch(line -> line.contains("q7Zw"));
        assertThat(texts("[id='file/a.txt'] .row code")).containsExactly("one", "two");
        browser.await(".file > header", "CRLF");
    }
}
