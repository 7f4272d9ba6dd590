package dev.agentbridge.cli.robustness;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.Machine;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchService;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Kills one machine's commands at random moments, and audits the machine after each. */
final class Killer {
    private static final int KILLED = 128 + 9;

    private final Rig rig;
    private final Audit audit;
    private final Random random;
    private final Map<Action, Long> spans = new EnumMap<>(Action.class);

    Killer(Rig rig, long seed) throws IOException, InterruptedException {
        this.rig = rig;
        this.audit = new Audit(rig);
        this.random = new Random(seed);
    }

    /** Runs a command on new tasks until a kill comes before its end, and says what that kill left. */
    String kill(Action action) throws Exception {
        Optional<String> outcome = Optional.empty();
        while (outcome.isEmpty()) {
            outcome = round(action);
        }
        return action.word() + ": " + outcome.get();
    }

    private Optional<String> round(Action action) throws Exception {
        Set<String> earlier = rig.bridge.tasks().list().stream().map(Task::id).collect(toSet());
        Predicate<Task> isRecent = task -> !earlier.contains(task.id());
        String subject = action == Action.DELEGATE
                ? audit.script()
                : rig.run(audit.script()).id();

        Machine.Result result = runAndKill(action, subject);

        audit.check(isRecent);
        assertThat(result.exitCode()).as(result.stderr()).isIn(KILLED, action == Action.DELEGATE ? 3 : 0);
        Optional<String> outcome =
                Optional.of(outcome(action, subject, isRecent)).filter(left -> result.exitCode() == KILLED);
        if (action != Action.DELEGATE && !action.isDoneTo(rig.task(subject))) {
            rig.machine.runHere(action.arguments(subject)).expect(0);
            assertThat(action.isDoneTo(rig.task(subject)))
                    .as("%s works when it is repeated", action)
                    .isTrue();
            audit.check(isRecent);
        }
        audit.clear();
        return outcome;
    }

    private Machine.Result runAndKill(Action action, String subject) throws IOException, InterruptedException {
        // A command's first run is left alone, and measures the span in which the later ones are killed.
        long delay = spans.containsKey(action)
                ? (long) (random.nextDouble() * spans.get(action))
                : TimeUnit.MINUTES.toNanos(3);
        Machine.Running victim = startAndAwaitFirstWrite(action.arguments(subject));
        long firstWrite = System.nanoTime();
        if (victim.process().waitFor(delay, TimeUnit.NANOSECONDS)) {
            spans.put(action, System.nanoTime() - firstWrite);
        } else {
            victim.process().destroyForcibly();
            assertThat(spans).as("the first run ends by itself").containsKey(action);
            // The span grows until a run ends within it, so that a command's last steps stay in reach under any load.
            spans.put(action, spans.get(action) * 21 / 20);
        }
        return victim.await();
    }

    /** A kill while the JVM starts would prove nothing, so the clock starts when the command first writes to the state. */
    private Machine.Running startAndAwaitFirstWrite(String[] arguments) throws IOException, InterruptedException {
        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            rig.machine.state.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Machine.Running command = rig.machine.start(arguments);
            assertThat(watcher.poll(3, TimeUnit.MINUTES))
                    .as("a write by %s", arguments[0])
                    .isNotNull();
            return command;
        }
    }

    private String outcome(Action action, String id, Predicate<Task> isRecent) {
        if (action == Action.DELEGATE || action == Action.APPROVE) {
            return rig.bridge.tasks().list().stream()
                    .filter(isRecent)
                    .filter(task -> !task.id().equals(id))
                    .findFirst()
                    .map(task -> task.failure().isEmpty()
                            ? "done"
                            : task.changes().isEmpty() ? "interrupted before any work" : "interrupted, work kept")
                    .orElse("not done");
        }
        boolean rolledBack = rig.bridge.approvals().decisions().stream()
                .anyMatch(decision -> !decision.accepted() && decision.taskId().equals(Optional.of(id)));
        return action.isDoneTo(rig.task(id)) ? "done" : rolledBack ? "rolled back" : "not done";
    }
}
