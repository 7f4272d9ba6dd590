package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.PagerAgent;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.PagerProject;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.WebElement;

/** Applying and discarding from a task's view. */
@Tag("browser")
class ApplyingIT extends PageFixture {
    @Test
    void aCommitHasTheEditedMessageAndIsNamedAfterwards() throws Exception {
        review(samples.large(60, 1));
        askToApply("commit");
        WebElement message = browser.await("dialog textarea", "");
        assertThat(message.getDomProperty("value")).startsWith("Fix the last page\n");
        assertThat(browser.isInSight(message)).isTrue();
        message.clear();
        message.sendKeys("Show the last page");
        confirm("Apply");

        assertThat(samples.machine.git("log", "-1", "--format=%B").strip()).isEqualTo("Show the last page");
        browser.reload();
        browser.await(
                ".outcome", "commit " + samples.machine.git("rev-parse", "HEAD").substring(0, 12));
    }

    @Test
    void aRefusalStaysWithItsRemedyAndABranchGetsRoundIt() throws Exception {
        Task task = samples.completed();
        Files.writeString(samples.machine.project.resolve("src/Pager.java"), "mine\n");
        review(task);
        decide(task, "Apply");
        backToTheBoard();
        browser.await(card(task) + " .problem", "Nothing was applied");
        review(task);

        browser.click(".decisions button", "Use another branch");
        confirm("Apply");

        String branch = "agent/" + task.id().substring(0, 8);
        browser.await(".outcome", "on the branch " + branch);
        assertThat(samples.machine.git("show", branch + ":src/Pager.java")).contains("size - 1");
        assertThat(samples.machine.pager()).isEqualTo("mine\n");
    }

    @Test
    void aHookThatRefusesCanBeSkipped() throws Exception {
        Path hook = Files.writeString(
                Files.createDirectories(samples.machine.project.resolve(".git/hooks"))
                        .resolve("pre-commit"),
                "#!/bin/sh\necho Not today; exit 1\n");
        Files.setPosixFilePermissions(hook, PosixFilePermissions.fromString("rwx------"));
        review(samples.completed());
        askToApply("commit");
        confirm("Apply");
        browser.await(".decisions .problem", "Not today");

        browser.click(".decisions button", "without the hooks");
        confirm("Apply");

        assertThat(samples.machine.git("show", "HEAD:src/Pager.java")).contains("size - 1");
    }

    @Test
    void aPullRequestThatCannotBeMadeSaysWhy() throws Exception {
        review(samples.completed());
        askToApply("pull_request");
        confirm("Apply");

        browser.await(".decisions .problem", "no remote named origin");
        assertThat(samples.machine.pager()).isEqualTo(PagerProject.BROKEN);
    }

    @Test
    void aConcernIsAcceptedWithTheApply() throws Exception {
        Task task = samples.needingReview();
        review(task);
        decide(task, "Apply");
        browser.click(".decisions button", "Accept the concern");
        browser.click("dialog label", "Accept its changes to the check");
        confirm("Apply");

        assertThat(samples.machine.pager()).isEqualTo(PagerAgent.FIXED);
    }

    @Test
    void exactlyTheTickedFilesAreAppliedAndEveryPartCanStillBeRead() throws Exception {
        Task task = samples.changing(Map.of("src/app/[id].tsx", "by id\n", "src/app/i.tsx", "the letter\n"));
        review(task);
        browser.click("input[aria-label='Apply src/app/i.tsx']", "");
        decide(task, "Apply");
        browser.await(card(task), "partly applied");
        assertThat(samples.machine.project.resolve("src/app/[id].tsx")).exists();
        assertThat(samples.machine.project.resolve("src/app/i.tsx")).doesNotExist();

        browser.await(".decisions", "0 of 1 file ticked");
        browser.click(".decisions button", "Tick all");
        decide(task, "Apply");

        Polling.until(
                "all are shown as applied",
                () -> browser.all(".file > header .badge.good").size() == 3);
        assertThat(texts(".file > header code"))
                .containsExactlyInAnyOrder("src/Pager.java", "src/app/[id].tsx", "src/app/i.tsx");
    }

    @Test
    void aChainStaysOnePieceOfWorkAfterAPartIsAppliedAndTheRestDiscarded() throws Exception {
        Task first = samples.completed();
        Task second = samples.bridge
                .tasks()
                .run(TaskRequest.builder("Document it too").from(first.id()).build());
        review(second);
        browser.click("input[aria-label='Apply NOTES.md']", "");
        decide(second, "Apply");
        browser.await(".decisions", "0 of 1 file ticked");
        decide(second, "Discard");
        backToTheBoard();

        browser.await("#settled " + card(second), "Applied, 1 file: src/Pager.java");
        assertThat(browser.all("article")).hasSize(1);
        assertThat(samples.bridge.tasks().get(first.id()).warnings())
                .singleElement()
                .asString()
                .contains(second.id(), "applied");
        assertThat(texts(".chain li > span")).containsExactly("Fix the last page", "Document it too");
    }

    @Test
    void aConflictLeadsToAFollowUpOnTheLatestCommit() throws Exception {
        Task task = samples.completed();
        samples.machine.commit("src/Pager.java", "class Pager { int last = 0; }\n");
        review(task);
        decide(task, "Apply");
        browser.click(".decisions button", "Merge onto my latest commit");
        confirm("Start");

        assertThat(samples.bridge.changes().apply(followUpOf(task).id()).passed())
                .isTrue();
    }

    @Test
    void theQuestionOfADiscardNamesTheOwnersEditsWhichCanBeAddedInstead() throws Exception {
        Task task = samples.completed();
        Files.writeString(task.worktree().orElseThrow().resolve("mine.txt"), "by hand\n");
        review(task);
        browser.click(".decisions button", "Discard");
        assertThat(browser.await("dialog", "deleted too").getText()).contains("mine.txt");
        confirm("Go back");

        browser.click("#view button", "Add them");
        confirm("Add");

        browser.await(".added", "by hand");
    }
}
