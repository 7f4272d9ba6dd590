package dev.agentbridge.cli.bench;

import dev.agentbridge.cli.review.FirstScreen;
import java.nio.file.Path;
import java.util.List;

/** The review page's view of many files, and of one long file. */
final class LargeReview implements Row {
    private static final double MOST_MILLIS = 1000;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        return List.of(
                figure("1,000 files of 50 lines", FirstScreen.of(scratch.resolve("many"), 1000, 50)),
                figure("one file of 50,000 lines", FirstScreen.of(scratch.resolve("long"), 1, 50_000)));
    }

    private static Figure figure(String change, FirstScreen.Times times) {
        return new Figure(
                "The review page's first screen of " + change,
                Figure.millis(times.firstScreen()) + ", then " + Figure.millis(times.frame())
                        + " for a frame of scrolling",
                "",
                "",
                "at most " + Figure.millis(MOST_MILLIS),
                Figure.verdict(times.firstScreen() <= MOST_MILLIS));
    }
}
