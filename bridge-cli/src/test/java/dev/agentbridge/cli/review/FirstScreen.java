package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Task;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** Times the view of a large change in a browser, for the benchmark. */
public final class FirstScreen {
    /** Resolves in the frame after the first row was drawn, with the time since the navigation began. */
    private static final String UNTIL_DRAWN = """
    while (!document.querySelector(".row")) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();""";

    /** Scrolls by a tenth of a screen in each frame, and gives the mean time of one. */
    private static final String SCROLLING = """
    const start = performance.now();
    for (let i = 0; i < 200; i++) {
      scrollBy(0, innerHeight / 10);
      await new Promise(requestAnimationFrame);
    }
    return (performance.now() - start) / 200;""";

    private static final int ROUNDS = 5;

    /** Medians, in milliseconds. */
    public record Times(double firstScreen, double frame) {}

    private FirstScreen() {}

    public static Times of(Path scratch, int files, int linesInEach) throws Exception {
        try (SampleTasks samples = new SampleTasks(Files.createDirectories(scratch.resolve("machine")));
                ReviewServer server = ReviewServer.start(samples.bridge);
                Browser browser = new Browser(Files.createDirectory(scratch.resolve("profile")))) {
            Task task = samples.large(files, linesInEach);
            browser.open(server.address().toString());
            browser.await("#count", "0 pending");
            List<Times> rounds = new ArrayList<>();
            for (int round = 0; round <= ROUNDS; round++) {
                browser.run("scrollTo(0, 0)");
                browser.open("about:blank");
                browser.open(server.address().resolve("/#task-" + task.id()).toString());
                rounds.add(new Times(
                        ((Number) browser.run(UNTIL_DRAWN)).doubleValue(),
                        ((Number) browser.run(SCROLLING)).doubleValue()));
                assertThat(browser.run("return document.querySelectorAll('.file').length"))
                        .isEqualTo(files + 1L);
            }
            return new Times(median(rounds, Times::firstScreen), median(rounds, Times::frame));
        }
    }

    /** The first round warms the server up. */
    private static double median(List<Times> rounds, ToDoubleFunction<Times> time) {
        return rounds.stream().skip(1).mapToDouble(time).sorted().toArray()[ROUNDS / 2];
    }
}
