package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.Machine;
import dev.agentbridge.model.Decision;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Kills and races the packaged command, and has an {@link Audit} check the machine after each time. The properties {@code faults.kills} and {@code faults.seed} set the number of kills and their moments.
 */
@Tag("faults")
@SuppressWarnings("SystemOut") // The figures are this suite's report.
class FaultsIT {
    private static final int KILLS = Integer.getInteger("faults.kills", 200);
    private static final long SEED = Long.getLong("faults.seed", 1);
    private static final int KILLS_PER_MACHINE = 70;
    private static final List<Action> TURNS = List.of(Action.values());
    private static final int RACERS = 16;
    private static final int REFUSED = 7;

    @TempDir
    private Path directory;

    @AutoClose("shutdownNow")
    private final ExecutorService machines = Executors.newFixedThreadPool(3);

    @Test
    void aKillAtAnyMomentLeavesEachCommandWhollyDoneOrWhollyNot() throws Exception {
        List<Callable<List<String>>> batches = IntStream.iterate(
                        0, first -> first < KILLS, first -> first + KILLS_PER_MACHINE)
                .<Callable<List<String>>>mapToObj(first -> () -> killFrom(first))
                .toList();

        Map<String, Integer> outcomes = new TreeMap<>();
        for (Future<List<String>> batch : machines.invokeAll(batches)) {
            batch.get().forEach(outcome -> outcomes.merge(outcome, 1, Integer::sum));
        }

        assertThat(outcomes.values().stream().mapToInt(Integer::intValue).sum())
                .isPositive()
                .isEqualTo(KILLS);
        System.out.printf("faults: %d kills with seed %d, and no violation%n", KILLS, SEED);
        outcomes.forEach((outcome, count) -> System.out.printf("faults: %4d %s%n", count, outcome));
    }

    @ParameterizedTest
    @ValueSource(strings = {"APPROVE", "APPROVE DISMISS", "APPLY", "APPLY DISCARD"})
    void ofSixteenProcessesThatDecideAtOnceOnlyOneTakesEffect(String mix) throws Exception {
        List<Action> actions = Stream.of(mix.split(" ")).map(Action::valueOf).toList();
        try (Rig rig = new Rig(directory)) {
            Audit audit = new Audit(rig);
            String id = rig.run(audit.script()).id();

            List<Machine.Running> racers = new ArrayList<>();
            for (int i = 0; i < RACERS; i++) {
                racers.add(rig.machine.start(actions.get(i % actions.size()).arguments(id)));
            }
            for (Machine.Running racer : racers) {
                Machine.Result result = racer.await();
                assertThat(result.exitCode()).as(result.stderr()).isIn(0, REFUSED);
            }

            audit.check(task -> true);
            List<Decision> log = rig.bridge.approvals().decisions();
            List<String> accepted = log.stream()
                    .filter(Decision::accepted)
                    .map(Decision::action)
                    .toList();
            assertThat(log).as("every attempt is logged").hasSize(RACERS);
            // Work that has been applied may still be discarded.
            assertThat(accepted)
                    .isIn(
                            List.of("approve"),
                            List.of("dismiss"),
                            List.of("apply"),
                            List.of("discard"),
                            List.of("apply", "discard"));
            System.out.printf(
                    "faults: %d-way race of %s: %s took effect, %d refused%n",
                    RACERS, actions, accepted, RACERS - accepted.size());
        }
    }

    private List<String> killFrom(int first) throws Exception {
        try (Rig rig = new Rig(directory.resolve("from-" + first))) {
            Killer killer = new Killer(rig, SEED + first);
            List<String> outcomes = new ArrayList<>();
            for (int kill = first; kill < Math.min(KILLS, first + KILLS_PER_MACHINE); kill++) {
                outcomes.add(killer.kill(TURNS.get(kill % TURNS.size())));
            }
            return outcomes;
        }
    }
}
