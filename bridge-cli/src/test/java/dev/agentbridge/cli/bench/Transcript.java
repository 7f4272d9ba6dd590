package dev.agentbridge.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** A generated log of a long run that is mostly the output of commands. The same size always gives the same bytes. */
record Transcript(Path file, int commands, long events) {
    private static final int SHORTEST_OUTPUT = 256;
    private static final int DOUBLINGS_TO_LONGEST = 8;
    private static final List<String> COMMANDS =
            List.of("mvn -B test -Dtest=Pager%dTest", "cat src/main/java/shop/Pager%d.java", "git log -p -n %d");
    private static final List<String> OUTPUT_LINES = List.of(
            "[INFO] Tests run: %d, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.412 s -- in shop.PagerTest",
            "[WARNING] /home/dev/project/src/main/java/shop/Pager.java:[%d,17] found raw type: java.util.List",
            "\tat shop.checkout.OrderService.placeOrder(OrderService.java:%d)",
            "        throw new IllegalArgumentException(\"page %d is past the end\");",
            "    private static final int PAGE_SIZE = %d;",
            "    /** Returns the items of one page, or an empty list when there are fewer than %d. */",
            "+        return items.stream().skip((long) page * size).limit(%d).toList();",
            "    }",
            "");
    private static final String RARE_LINE = "  ✓ rounds up a partial page (%d ms)";

    static Transcript write(Dialect dialect, long bytes, Path file) throws IOException {
        Random random = new Random(1);
        int commands = 0;
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            out.write(dialect.opening.getBytes(UTF_8));
            List<String> outputs =
                    Stream.generate(() -> output(random)).limit(500).toList();
            for (long written = 0; written < bytes; ) {
                commands++;
                byte[] step = dialect.step
                        .formatted(commands, pick(COMMANDS, random).formatted(commands), pick(outputs, random))
                        .getBytes(UTF_8);
                out.write(step);
                written += step.length;
            }
            out.write(dialect.ending.getBytes(UTF_8));
        }
        return new Transcript(
                file,
                commands,
                (dialect.opening + dialect.ending).lines().count()
                        + commands * dialect.step.lines().count());
    }

    /** From 256 bytes to 64 KiB, with every order of size as likely as any other, and escaped for JSON. */
    private static String output(Random random) {
        double length = SHORTEST_OUTPUT * Math.pow(2, random.nextDouble(DOUBLINGS_TO_LONGEST));
        StringBuilder output = new StringBuilder();
        while (output.length() < length) {
            String line = random.nextInt(500) == 0 ? RARE_LINE : pick(OUTPUT_LINES, random);
            output.append(line.formatted(random.nextInt(1000))).append('\n');
        }
        return new String(JsonStringEncoder.getInstance().quoteAsString(output));
    }

    private static String pick(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
