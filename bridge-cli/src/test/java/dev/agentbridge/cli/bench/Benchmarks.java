package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Measures the bridge against its baselines and prints a Markdown table. docs/performance.md has the method. */
@SuppressWarnings("SystemOut") // This is a program, and the table is its output.
public final class Benchmarks {
    private static final Map<String, Row> ROWS = rows();

    private Benchmarks() {}

    /** Takes the rows, as "all" or as names with commas between, and the file that gets a copy of the table. */
    public static void main(String[] arguments) throws Exception {
        List<String> names =
                arguments[0].equals("all") ? List.copyOf(ROWS.keySet()) : List.of(arguments[0].split(",", -1));
        assertThat(names).as("the rows to run").isSubsetOf(ROWS.keySet());

        StringBuilder table = new StringBuilder(hardware()).append("\n\n").append(Figure.HEADER);
        Path scratch = Files.createTempDirectory("agent-bridge-benchmark-").toRealPath();
        try {
            for (String name : names) {
                System.err.println("Measuring " + name + "...");
                for (Figure figure : ROWS.get(name).measure(Files.createDirectory(scratch.resolve(name)))) {
                    System.err.print(figure.markdown());
                    table.append(figure.markdown());
                }
            }
            Files.writeString(Path.of(arguments[1]), table);
            System.out.println("\n" + table);
        } finally {
            Tools.run("rm", "-rf", scratch.toString());
        }
    }

    private static String hardware() throws IOException, InterruptedException {
        return "%s %s, %d cores, JDK %s, Node %s, %s"
                .formatted(
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("java.version"),
                        Tools.run("node", "--version").strip(),
                        Tools.run("git", "--version").strip());
    }

    private static Map<String, Row> rows() {
        Map<String, Row> rows = new LinkedHashMap<>();
        rows.put("codex", new CodexTask());
        rows.put("approvals", new ColdApprovals());
        rows.put("delegate", new ColdDelegate());
        rows.put("parsers", new Parsing());
        rows.put("fan-out", new FanOut());
        rows.put("live", new LiveApproval());
        rows.put("sandbox", new SandboxCost());
        rows.put("relay", new RelayDelay());
        rows.put("diff", new LargeDiff());
        rows.put("review", new LargeReview());
        rows.put("merges", new ManyMerges());
        // These come last, since they leave the disk busy.
        rows.put("history", new LongHistory());
        rows.put("refusal", new LargeRefusal());
        rows.put("worktree", new LargeWorktree());
        return rows;
    }
}
