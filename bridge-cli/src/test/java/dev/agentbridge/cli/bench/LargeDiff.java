package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.testing.Machine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** New processes that show and merge a long file in which every second line has changed, beside git. */
final class LargeDiff implements Row {
    private static final int LINES = 160_000;
    private static final double MOST_ADDED = 1500;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine machine = new CliMachine(scratch);
        String base = IntStream.rangeClosed(1, LINES + 10)
                .mapToObj("This is line %d of the file.\n"::formatted)
                .collect(Collectors.joining());
        machine.commit("long.txt", base);
        StandIn.install(machine, "sed -i '11~2s/This/That/' long.txt");
        JsonNode task = machine.run("delegate", "Change it", "--json").expect(0).json();
        String id = task.path("id").asText();
        String theirs = task.path("worktree").asText() + "/long.txt";
        String ancestor = Files.writeString(scratch.resolve("base.txt"), base).toString();
        machine.commit("long.txt", "The owner's line.\n" + base);

        double[] millis = new Rounds(1, 5)
                .medians(
                        () -> printing(() -> machine.run("diff", id), 0, "+That is line 160009"),
                        () -> printing(
                                () -> git(machine, "diff", "--no-index", ancestor, theirs), 1, "+That is line 160009"),
                        () -> printing(() -> machine.run("diff", id, "--stat"), 0, "+80000"),
                        () -> printing(
                                () -> git(machine, "diff", "--no-index", "--numstat", ancestor, theirs), 1, "80000"),
                        () -> printing(() -> machine.run("apply", id, "--check"), 0, "Would apply 1 file"),
                        () -> printing(
                                () -> git(machine, "merge-file", "-p", "long.txt", ancestor, theirs), 0, "owner's"));
        return List.of(
                Figure.atMostMore(
                        MOST_ADDED,
                        "Cold `diff` of 160,000 lines, every second one changed",
                        millis[0],
                        "git",
                        millis[1]),
                Figure.atMostMore(MOST_ADDED, "Cold `diff --stat` of the same", millis[2], "git", millis[3]),
                Figure.atMostMore(
                        MOST_ADDED, "Cold `apply --check` that merges the same", millis[4], "git", millis[5]));
    }

    private static Machine.Result git(CliMachine machine, String... arguments) throws Exception {
        return machine.start("git", List.of(arguments)).await();
    }

    private static double printing(Callable<Machine.Result> command, int exitCode, String text) throws Exception {
        return Rounds.timed(
                command,
                result -> assertThat(result.expect(exitCode).stdout().contains(text))
                        .as(text)
                        .isTrue());
    }
}
