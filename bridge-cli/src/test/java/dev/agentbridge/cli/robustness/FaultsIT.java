package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Decision;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Kills and races the packaged command, and makes its git and its disk fail. An {@link Audit} checks the machine after each
 * time. The properties {@code faults.kills}, {@code faults.failures} and {@code faults.seed} set how often and when.
 */
@Tag("faults")
@SuppressWarnings("SystemOut") // The figures are this suite's report.
class FaultsIT {
    private static final int KILLS = Integer.getInteger("faults.kills", 200);
    private static final long SEED = Long.getLong("faults.seed", 1);
    private static final int FAILURES = Integer.getInteger("faults.failures", 100);
    private static final int FAULTS_PER_MACHINE = 70;
    private static final int RACERS = 16;
    private static final int REFUSED = 7;

    @TempDir
    private Path directory;

    @AutoClose("shutdownNow")
    private final ExecutorService machines = Executors.newFixedThreadPool(3);

    @Test
    void aKillAtAnyMomentLeavesEachCommandWhollyDoneOrWhollyNot() throws Exception {
        spoil("kills", KILLS, List.of(Action.values()), (rig, seed) -> new TimedFault(rig, TimedFault.Kind.KILL, seed));
    }

    @Test
    void aKillOfADetachedTaskOrOfItsStarterLosesNoWork() throws Exception {
        spoil(
                "kills of detached tasks",
                Math.max(1, KILLS / 4),
                List.of(Action.DELEGATE, Action.APPROVE),
                DetachedKill::new);
    }

    @Test
    void aPlanThatIsKilledAtAnyMomentGoesOnWithNoFinishedStepRunTwice() throws Exception {
        try (Rig rig = new Rig(directory)) {
            PlanKiller killer = new PlanKiller(rig, SEED);
            List<String> outcomes = new ArrayList<>();
            for (int i = 0; i < Math.max(1, KILLS / 4); i++) {
                outcomes.add(killer.kill());
            }
            report("kills of plans", outcomes);
        }
    }

    @Test
    void aDiskThatFailsAtAnyMomentLosesNoWork() throws Exception {
        spoil(
                "disk failures",
                FAILURES,
                List.of(Action.values()),
                (rig, seed) -> new TimedFault(rig, TimedFault.Kind.DISK, seed));
    }

    @Test
    void gitThatFailsAtAnyStepLosesNoWork() throws Exception {
        spoil(
                "git failures",
                FAILURES,
                Stream.of(Action.values())
                        .filter(action -> action != Action.DISMISS && action != Action.APPROVE_AND_REMEMBER)
                        .toList(),
                GitFault::new);
    }

    @ParameterizedTest
    @ValueSource(strings = {"APPROVE", "APPROVE DISMISS", "APPLY", "APPLY DISCARD"})
    void ofSixteenProcessesThatDecideAtOnceOnlyOneTakesEffect(String mix) throws Exception {
        List<Action> actions = Stream.of(mix.split(" ")).map(Action::valueOf).toList();
        try (Rig rig = new Rig(directory)) {
            Audit audit = new Audit(rig, false);
            String id = rig.run(audit.script()).id();

            List<Machine.Running> racers = new ArrayList<>();
            for (int i = 0; i < RACERS; i++) {
                racers.add(rig.machine.start(actions.get(i % actions.size()).arguments(id)));
            }
            for (Machine.Running racer : racers) {
                Machine.Result result = racer.await();
                assertThat(result.exitCode()).as(result.stderr()).isIn(0, REFUSED);
            }

            audit.check(actions.get(0), task -> true);
            List<Decision> log = rig.bridge.approvals().decisions();
            List<Decision.Action> accepted = log.stream()
                    .filter(Decision::accepted)
                    .map(Decision::action)
                    .toList();
            assertThat(log).as("every attempt is logged").hasSize(RACERS);
            assertThat(accepted).hasSize(1);
            System.out.printf(
                    "faults: %d-way race of %s: %s took effect, %d refused%n",
                    RACERS, actions, accepted, RACERS - accepted.size());
        }
    }

    private interface FaultMaker {
        Fault on(Rig rig, long seed) throws IOException;
    }

    private void spoil(String name, int times, List<Action> turns, FaultMaker faults) throws Exception {
        List<Callable<List<String>>> batches = IntStream.iterate(
                        0, first -> first < times, first -> first + FAULTS_PER_MACHINE)
                .<Callable<List<String>>>mapToObj(first -> () -> {
                    try (Rig rig = new Rig(directory.resolve("from-" + first))) {
                        Saboteur saboteur = new Saboteur(rig, faults.on(rig, SEED + first));
                        List<String> outcomes = new ArrayList<>();
                        for (int turn = first; turn < Math.min(times, first + FAULTS_PER_MACHINE); turn++) {
                            outcomes.add(saboteur.spoil(turns.get(turn % turns.size())));
                        }
                        return outcomes;
                    }
                })
                .toList();
        List<String> outcomes = new ArrayList<>();
        for (Future<List<String>> batch : machines.invokeAll(batches)) {
            outcomes.addAll(batch.get());
        }
        assertThat(outcomes).isNotEmpty().hasSize(times);
        report(name, outcomes);
    }

    private static void report(String name, List<String> outcomes) {
        System.out.printf("faults: %d %s with seed %d, and no violation%n", outcomes.size(), name, SEED);
        outcomes.stream()
                .collect(Collectors.groupingBy(outcome -> outcome, TreeMap::new, Collectors.counting()))
                .forEach((outcome, count) -> System.out.printf("faults: %4d %s%n", count, outcome));
    }
}
