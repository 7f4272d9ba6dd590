package dev.agentbridge.cli.review;

import dev.agentbridge.model.Task;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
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
        browser.click(card(task) + " button", action);
        browser.click("dialog button", action);
        awaitNoDialog();
    }

    static String card(Task task) {
        return "#task-" + task.id();
    }

    /** Opens a task's diff, and waits for its buttons. */
    static void review(Task task) throws Exception {
        browser.click(card(task) + " summary", "Review the changes");
        browser.await(card(task) + " button", "Discard");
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
