package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Each parser's throughput, beside that of Node's {@code readline} with {@code JSON.parse} on the same file. */
final class Parsing implements Row {
    private static final int MEGABYTES = 300;
    private static final double FLOOR = 2.5;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        List<Figure> figures = new ArrayList<>();
        for (Dialect dialect : Dialect.values()) {
            Transcript transcript = Transcript.write(dialect, MEGABYTES * 1_000_000L, scratch.resolve("events.jsonl"));
            Tools.run("sync");
            double[] millis = new Rounds(0, 5).medians(() -> bridge(dialect, transcript), () -> node(transcript));
            double ratio = millis[1] / millis[0];
            figures.add(new Figure(
                    "Parsing 300 MB from " + dialect.name().toLowerCase(Locale.ROOT),
                    throughput(millis[0]),
                    "Node: " + throughput(millis[1]),
                    Figure.times(ratio),
                    "at least " + Figure.times(FLOOR),
                    Figure.verdict(ratio >= FLOOR)));
            Files.delete(transcript.file());
        }
        return figures;
    }

    private static double bridge(Dialect dialect, Transcript transcript) throws RunnerException {
        return new Runner(new OptionsBuilder()
                        .include(ParserPass.class.getName())
                        .param("dialect", dialect.name())
                        .param("file", transcript.file().toString())
                        .param("commands", Integer.toString(transcript.commands()))
                        .verbosity(VerboseMode.SILENT)
                        .shouldFailOnError(true)
                        .build())
                .runSingle()
                .getPrimaryResult()
                .getScore();
    }

    private static double node(Transcript transcript) throws Exception {
        JsonNode pass = new ObjectMapper()
                .readTree(Tools.run(
                        "node", Tools.script("parse.mjs"), transcript.file().toString()));
        assertThat(pass.path("events").asLong()).isEqualTo(transcript.events());
        return pass.path("millis").asDouble();
    }

    private static String throughput(double millis) {
        return String.format(Locale.ROOT, "%,.0f MB/s", MEGABYTES * 1000 / millis);
    }
}
