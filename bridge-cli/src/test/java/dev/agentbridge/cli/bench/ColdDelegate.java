package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.CliMachine;
import java.nio.file.Path;
import java.util.List;

/** A whole task in a new process, with a configuration file and an agent that answers at once. */
final class ColdDelegate implements Row {

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine machine = new CliMachine(scratch);
        StandIn.install(machine, "");
        double[] millis = ColdStart.ROUNDS.medians(
                () -> Rounds.timed(
                        () -> machine.run("delegate", "--isolation", "none", "Say that you are done"),
                        run -> assertThat(run.expect(0).stdout()).contains(StandIn.ANSWER)),
                () -> ColdStart.helloWorld(machine));
        return List.of(Figure.atMost(10, "Cold `delegate --isolation none`", millis[0], "hello world", millis[1]));
    }
}
