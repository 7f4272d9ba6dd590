package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.testing.Machine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Commands in a 64 MB heap over 100,000 tasks and logs of a million lines, beside the same over a short history. */
final class LongHistory implements Row {
    private static final Rounds QUICK = new Rounds(3, 21);

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine large = withHistory(scratch.resolve("large"), 100_000, 1_000_000);
        CliMachine tenth = withHistory(scratch.resolve("tenth"), 10_000, 100_000);
        CliMachine small = withHistory(scratch.resolve("small"), 100, 0);
        Tools.run("sync");
        String[] newest = {"tasks", "--limit", "20"};
        String[] delegate = {"delegate", "--isolation", "none", "Say that you are done"};
        List<Figure> figures = new ArrayList<>();
        figures.add(Figure.beside(
                "The first `tasks --limit 20` among 100,000 tasks",
                run(large, 21, newest),
                "100 tasks",
                run(small, 21, newest)));
        figures.add(Figure.beside(
                "The first `delegate` with a daily budget and 1,000,000 usage lines",
                run(large, 1, delegate),
                "an empty log",
                run(small, 1, delegate)));

        double[] millis = QUICK.medians(() -> run(large, 1, delegate), () -> run(small, 1, delegate));
        figures.add(Figure.atMost(1.2, "A later `delegate` with the same", millis[0], "an empty log", millis[1]));
        millis = QUICK.medians(
                () -> run(large, 21, newest),
                () -> run(small, 21, newest),
                () -> run(large, 3, "prune"),
                () -> run(small, 2, "prune"));
        figures.add(Figure.atMost(
                1.5, "A later `tasks --limit 20` among 100,000 tasks", millis[0], "100 tasks", millis[1]));
        figures.add(
                Figure.atMost(1.5, "`prune` with nothing due among 100,000 tasks", millis[2], "100 tasks", millis[3]));
        try (AgentBridge many = large.bridge().open();
                AgentBridge few = small.bridge().open()) {
            millis = new Rounds(50, 101).medians(() -> reviewList(many), () -> reviewList(few));
            figures.add(Figure.atMost(
                    1.5, "The review page's list among 100,000 tasks", millis[0], "100 tasks", millis[1]));
        }
        figures.add(linear("All of `tasks`, 100,000", large, tenth, 100_000, "tasks"));
        figures.add(linear("All of `decisions`, 1,000,000", large, tenth, 1_000_000, "decisions"));
        figures.add(linear("All of `usage`, 1,000,000", large, tenth, 20, "usage"));
        return figures;
    }

    private static Figure linear(String work, CliMachine large, CliMachine tenth, int lines, String command)
            throws Exception {
        double[] millis =
                new Rounds(0, 3).medians(() -> run(large, lines, command), () -> run(tenth, lines / 10, command));
        return Figure.atMost(10, work, millis[0], "a tenth as many", millis[1]);
    }

    /** The two queries that the page makes. */
    private static double reviewList(AgentBridge bridge) throws Exception {
        return Rounds.timed(
                () -> bridge.tasks()
                        .list(TaskQuery.all()
                                .limitedTo(50
                                        + bridge.tasks()
                                                .list(TaskQuery.all().stillOpen())
                                                .size())),
                tasks -> assertThat(tasks).hasSize(50));
    }

    /** The output stays in its file, since it can be larger than this JVM's heap. */
    private static double run(CliMachine machine, int fewestLines, String... arguments) throws Exception {
        long start = System.nanoTime();
        Machine.Running command = machine.start(arguments);
        int exitCode = command.process().waitFor();
        double millis = (System.nanoTime() - start) / 1e6;
        assertThat(exitCode).as(Files.readString(command.stderr())).isZero();
        try (Stream<String> lines = Files.lines(command.stdout())) {
            assertThat(lines.count()).isGreaterThanOrEqualTo(fewestLines);
        }
        Files.delete(command.stdout());
        return millis;
    }

    private static CliMachine withHistory(Path directory, int tasks, int logLines) throws Exception {
        CliMachine machine = new CliMachine(directory);
        machine.environment.put("AGENT_BRIDGE_JAVA_OPTS", "-Xmx64m");
        StandIn.install(machine, StandIn.DECLINED);
        String id = machine.run("delegate", "--isolation", "none", "Build it", "--json")
                .expect(3)
                .json()
                .path("id")
                .asText();
        machine.run("dismiss", id, "--yes").expect(0);
        History.addTasks(machine, id, tasks);
        History.fillLog(machine, "usage", id, logLines);
        History.fillLog(machine, "decisions", id, logLines);
        StandIn.install(machine, "");
        Path config = machine.state.resolve("config.json");
        Files.writeString(
                config,
                Files.readString(config).replaceFirst("\\{", "{\"budget\": {\"tokens_per_day\": 1000000000000},"));
        return machine;
    }
}
