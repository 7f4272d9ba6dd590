package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.CliMachine;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;

/** A long past for a machine, written as another version would have: with no catalog and no saved sums. */
final class History {
    private static final Duration SPAN = Duration.ofDays(20);
    private static final String INSTANT = "\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z";

    private History() {}

    /** Adds copies of a finished task's record, spread over the last weeks, until there are so many tasks. */
    static void addTasks(CliMachine machine, String original, int total) throws IOException {
        Path records = machine.state.resolve("tasks");
        String template = Files.readString(records.resolve(original + ".json")).replaceAll(INSTANT, "WHEN");
        for (int i = records.toFile().list().length; i < total; i++) {
            Files.writeString(records.resolve(id(i) + ".json"), copy(template, original, i, total));
        }
    }

    /** Replaces a log by so many copies of its first line, which is about this task. */
    static void fillLog(CliMachine machine, String name, String original, int lines) throws IOException {
        Path log = machine.state.resolve(name + ".jsonl");
        String template = Files.readAllLines(log).get(0).replaceAll(INSTANT, "WHEN");
        assertThat(template).contains(original);
        try (Writer out = Files.newBufferedWriter(log)) {
            for (int i = 0; i < lines; i++) {
                out.write(copy(template, original, i, lines) + "\n");
            }
        }
    }

    private static String copy(String template, String original, int number, int total) {
        Instant when = Instant.now().minus(SPAN.dividedBy(total).multipliedBy(total - number));
        return template.replace(original, id(number)).replace("WHEN", when.toString());
    }

    /** Scattered, as real ids are. */
    private static String id(int number) {
        return HexFormat.of().toHexDigits(number * 0x9E3779B97F4A7C15L).substring(4);
    }
}
