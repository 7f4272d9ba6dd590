package dev.agentbridge.cli.bench;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.TaskRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** The CPU time that the sandbox adds to a task in a worktree, whose agent answers at once. */
final class SandboxCost implements Row {
    private static final int TASKS_IN_A_TRIAL = 10;
    private static final double MILLIS_IN_A_TICK = 10;
    private static final double MOST_ADDED = 200;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine machine = new CliMachine(scratch);
        // With this argument codex gets "exec" in the sandbox too, which is all that the stand-in speaks.
        StandIn.install(machine, "", "--skip-git-repo-check");
        try (AgentBridge bridge = machine.bridge().open()) {
            double[] millis = new Rounds(3, 11)
                    .medians(() -> cpuPerTask(bridge, machine, true), () -> cpuPerTask(bridge, machine, false));
            return List.of(
                    Figure.atMostMore(MOST_ADDED, "A task in the sandbox: CPU", millis[0], "outside", millis[1]));
        }
    }

    private static double cpuPerTask(AgentBridge bridge, CliMachine machine, boolean sandbox) throws Exception {
        TaskRequest request = TaskRequest.builder("Say that you are done")
                .workspace(machine.project)
                .sandbox(sandbox)
                .build();
        long before = busyTicks();
        for (int i = 0; i < TASKS_IN_A_TRIAL; i++) {
            StandIn.requireAnswered(bridge.tasks().run(request));
        }
        return (busyTicks() - before) * MILLIS_IN_A_TICK / TASKS_IN_A_TRIAL;
    }

    /** The whole machine's, since a box's processes are not counted among this one's children. */
    private static long busyTicks() throws IOException {
        String[] fields = Files.readAllLines(Path.of("/proc/stat")).get(0).split(" +", -1);
        // User, nice, system, and the two kinds of interrupt.
        return IntStream.of(1, 2, 3, 6, 7)
                .mapToLong(i -> Long.parseLong(fields[i]))
                .sum();
    }
}
