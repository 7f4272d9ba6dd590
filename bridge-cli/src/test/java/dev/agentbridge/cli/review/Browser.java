package dev.agentbridge.cli.review;

import dev.agentbridge.testing.Polling;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.ElementNotInteractableException;
import org.openqa.selenium.StaleElementReferenceException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** The Chromium on {@code PATH}, headless. Selenium is given both programs, and so never downloads one. */
final class Browser implements AutoCloseable {
    private static final int WIDTH = 1200;
    private static final int HEIGHT = 800;

    private final ChromeDriver driver;

    Browser(Path profile) throws IOException {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage",
                        "--window-size=" + WIDTH + ",900",
                        "--user-data-dir=" + profile);
        if (Files.getAttribute(profile, "unix:uid").equals(0)) {
            options.addArguments("--no-sandbox"); // Chromium does not start as root with its sandbox.
        }
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "WARNING"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    void open(String address) {
        resize(WIDTH);
        driver.get(address);
    }

    void reload() {
        driver.navigate().refresh();
    }

    /** Goes on in a new tab, which shares nothing with the old one but the browser's profile. */
    void openInNewTab(String address) {
        String old = driver.getWindowHandle();
        String fresh = driver.switchTo().newWindow(WindowType.TAB).getWindowHandle();
        driver.switchTo().window(old).close();
        driver.switchTo().window(fresh).get(address);
    }

    /** Runs a script, and waits for the promise that it may return. */
    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    void press(CharSequence keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    void resize(int width) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", HEIGHT, "deviceScaleFactor", 1, "mobile", false));
    }

    String address() {
        return driver.getCurrentUrl();
    }

    List<WebElement> all(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    /** Waits for a visible element that has this text in it. */
    WebElement await(String selector, String text) throws Exception {
        return awaitThen(selector, text, element -> {});
    }

    void click(String selector, String text) throws Exception {
        awaitThen(selector, text, element -> {
            // The driver scrolls an element only to the window's edge, where a bar may cover it.
            if (!isInSight(element)) {
                run("arguments[0].scrollIntoView({block: 'center'})", element);
            }
            element.click();
        });
    }

    WebElement focused() {
        return driver.switchTo().activeElement();
    }

    /** Whether the middle of an element is what the owner sees there, without scrolling. */
    boolean isInSight(WebElement element) {
        return Boolean.TRUE.equals(driver.executeScript(
                "const box = arguments[0].getBoundingClientRect();"
                        + "return arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));",
                element));
    }

    /** Has the requests to addresses of these patterns fail. */
    void block(List<String> patterns) {
        driver.executeCdpCommand("Network.enable", Map.of());
        driver.executeCdpCommand("Network.setBlockedURLs", Map.of("urls", patterns));
    }

    /** The errors and warnings since the last call, violations of the content security policy among them. */
    List<String> complaints() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    /** Saves the page, light and dark, under {@code target/screenshots}. */
    void photograph(String name) throws IOException {
        Path directory = Files.createDirectories(Path.of("target", "screenshots"));
        Object height = driver.executeScript("return document.documentElement.scrollHeight");
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", WIDTH, "height", height, "deviceScaleFactor", 1, "mobile", false));
        for (String scheme : List.of("dark", "light")) {
            prefer(scheme);
            Files.write(
                    directory.resolve(name + "-" + scheme + ".png"),
                    driver.getScreenshotAs(org.openqa.selenium.OutputType.BYTES));
        }
        resize(WIDTH);
    }

    void prefer(String scheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    }

    @Override
    public void close() {
        driver.quit();
    }

    private WebElement awaitThen(String selector, String text, Consumer<WebElement> action) throws Exception {
        return Polling.eventually("an element " + selector, () -> {
            try {
                Optional<WebElement> found = all(selector).stream()
                        .filter(element ->
                                element.isDisplayed() && element.getText().contains(text))
                        .findFirst();
                found.ifPresent(action);
                return found;
            } catch (StaleElementReferenceException | ElementNotInteractableException redrawn) {
                return Optional.empty();
            }
        });
    }

    private static File onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(
                        program + " is not on PATH; on Debian, install chromium and chromium-driver"));
    }
}
