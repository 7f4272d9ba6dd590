package dev.agentbridge.cli.review;

import dev.agentbridge.model.Task;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.WebElement;

/** The page in a browser, on a bridge of sample tasks. */
abstract class PageFixture {
    static Browser browser;

    SampleTasks samples;
    ReviewServer server;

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
        samples = samplesIn(directory);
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

    static void decide(Task task, String action) throws Exception {
        browser.click(card(task) + " button, .decisions button", action);
        browser.click("dialog footer button", action);
        awaitNoDialog();
    }

    static String card(Task task) {
        return "#card-" + task.id();
    }

    /** Opens a task's view from its card, and waits for its diff. */
    static void review(Task task) throws Exception {
        browser.click(card(task) + " a", "the changes to");
        browser.await("#view .file", "");
    }

    static void backToTheBoard() throws Exception {
        browser.click("h1 a", "");
        browser.await("#board", "");
    }

    /** A file is laid out only in the frame after it has come near the screen. */
    static void awaitInSight(WebElement element) throws Exception {
        Polling.until("the element is in sight", () -> browser.isInSight(element));
    }

    static List<String> texts(String selector) {
        return browser.all(selector).stream()
                .map(element -> element.getDomProperty("textContent"))
                .toList();
    }

    /** Opens the question of an apply, with this choice of where the changes go. */
    static void askToApply(String where) throws Exception {
        browser.click(".decisions button", "Apply…");
        browser.await("dialog select", "");
        browser.all("dialog option[value=" + where + "]").get(0).click();
    }

    static void confirm(String action) throws Exception {
        browser.click("dialog footer button", action);
        awaitNoDialog();
    }

    /** The follow-up that the page has just started, once that has ended. */
    Task followUpOf(Task task) throws Exception {
        Task started = Polling.eventually(
                "the follow-up",
                () -> samples.bridge.tasks().list().stream()
                        .filter(each -> each.request().from().equals(Optional.of(task.id())))
                        .findFirst());
        return samples.bridge.tasks().await(started.id(), Polling.PATIENCE);
    }

    static void awaitNoDialog() throws Exception {
        Polling.until("the closing of the dialog", () -> browser.all("dialog").isEmpty());
    }

    static List<String> badges(Task task) {
        return browser.all(card(task) + " > header .badge").stream()
                .map(WebElement::getText)
                .toList();
    }

    SampleTasks samplesIn(Path directory) throws Exception {
        return new SampleTasks(directory);
    }
}
