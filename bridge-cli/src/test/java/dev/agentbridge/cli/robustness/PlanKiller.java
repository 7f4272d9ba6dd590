package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Kills a plan that is to be applied at a random moment, runs it again, and checks what the two runs did together. */
final class PlanKiller {
    private static final Map<String, List<String>> STEPS = Map.of("a", List.of(), "b", List.of("a"), "c", List.of("a"));
    private static final int KILLED = 128 + 9;

    private final Rig rig;
    private final Random random;
    private long span;
    private int plans;

    PlanKiller(Rig rig, long seed) {
        this.rig = rig;
        this.random = new Random(seed);
    }

    /** Returns how far the plan had come when it was killed. */
    String kill() throws Exception {
        while (true) {
            String name = "plan-" + plans++;
            String[] command = {"plan", write(name).toString(), "--apply"};
            Process victim = rig.startAndAwaitFirstWrite(command).process();
            long firstWrite = System.nanoTime();
            // The first run is left alone, and measures the span in which the later ones are struck.
            if (victim.waitFor(span > 0 ? (long) (random.nextDouble() * span) : Long.MAX_VALUE, TimeUnit.NANOSECONDS)) {
                span = System.nanoTime() - firstWrite;
            }
            int exitCode = victim.destroyForcibly().waitFor();
            List<Task> done = completed(name);
            assertThat(exitCode).isIn(0, KILLED);
            assertThat(applied(name)).as("the applied files").isIn(0, STEPS.size());

            rig.machine.runHere(command).expect(0);

            assertThat(applied(name)).isEqualTo(STEPS.size());
            assertThat(completed(name))
                    .as("one finished task for each step, and for the join")
                    .hasSize(STEPS.size() + 1)
                    .extracting(Task::id)
                    .containsAll(done.stream().map(Task::id).toList());
            assertThat(rig.bridge.tasks().list())
                    .as("work that was left behind")
                    .noneMatch(Task::hasUnappliedWork);
            assertThat(rig.noted("started")).as("no task runs twice").doesNotHaveDuplicates();
            assertThat(rig.problems).isEmpty();
            rig.awaitNoProcess();
            if (exitCode == KILLED) {
                return "plan: " + done.size() + " of " + (STEPS.size() + 1) + " tasks done";
            }
        }
    }

    private Path write(String name) throws IOException {
        Path file = rig.machine.root.resolve("plan.json");
        new ObjectMapper()
                .writeValue(
                        file.toFile(),
                        Map.of(
                                "name",
                                name,
                                "steps",
                                STEPS.entrySet().stream()
                                        .map(step -> Map.of(
                                                "id",
                                                step.getKey(),
                                                "after",
                                                step.getValue(),
                                                "task",
                                                Rig.script("write " + name + "/" + step.getKey())))
                                        .toList()));
        return file;
    }

    private List<Task> completed(String name) {
        return rig.bridge
                .tasks()
                .list(TaskQuery.all().withLabel("plan", name).withStatus(Set.of(TaskStatus.COMPLETED)));
    }

    private int applied(String name) {
        return (int) STEPS.keySet().stream()
                .filter(step -> Files.exists(rig.machine.project.resolve(name).resolve(step)))
                .count();
    }
}
