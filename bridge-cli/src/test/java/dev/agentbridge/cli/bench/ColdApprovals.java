package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import java.nio.file.Path;
import java.util.List;

/** {@code approvals --json} in a new process, over a long history and over a short one. */
final class ColdApprovals implements Row {
    private static final int PENDING = 10;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine many = withHistory(scratch.resolve("many"), 10_000);
        CliMachine few = withHistory(scratch.resolve("few"), 100);
        Tools.run("sync");
        double[] millis =
                ColdStart.ROUNDS.medians(() -> approvals(many), () -> approvals(few), () -> ColdStart.helloWorld(many));
        String work = "Cold `approvals --json`, 10,000 tasks";
        return List.of(
                Figure.atMost(4, work, millis[0], "hello world", millis[2]),
                Figure.atMost(1.2, work, millis[0], "100 tasks", millis[1]));
    }

    private static double approvals(CliMachine machine) throws Exception {
        return Rounds.timed(
                () -> machine.run("approvals", "--json"),
                run -> assertThat(run.expect(0).json()).hasSize(PENDING));
    }

    /** The pending tasks and one other really run. The rest are copies of that one's record. */
    private static CliMachine withHistory(Path directory, int tasks) throws Exception {
        CliMachine machine = new CliMachine(directory);
        StandIn.install(machine, StandIn.DECLINED);
        try (AgentBridge bridge = machine.bridge().open()) {
            for (int i = 0; i < PENDING; i++) {
                bridge.tasks().run(StandIn.inPlace(machine.project));
            }
        }
        StandIn.install(machine, "");
        try (AgentBridge bridge = machine.bridge().open()) {
            String id = bridge.tasks().run(StandIn.inPlace(machine.project)).id();
            History.addTasks(machine, id, tasks);
            assertThat(bridge.tasks().list().size()).isEqualTo(tasks);
        }
        return machine;
    }
}
