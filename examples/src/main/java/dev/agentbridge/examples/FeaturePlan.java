package dev.agentbridge.examples;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** Makes a plan for each feature, runs the plans side by side, and applies those that pass. Thread-safe. */
@SuppressWarnings("SystemOut") // This is a program.
public final class FeaturePlan {
    private static final int MOST_REPAIRS = 2;

    private FeaturePlan() {}

    /** Takes a verify command and some features. Given the same again, it does only what is left. */
    public static void main(String[] args) throws InterruptedException, ExecutionException {
        if (args.length < 2) {
            System.err.println("Give a verify command and one or more features, as in: plan 'make test' 'Add a pager'");
            System.exit(2);
        }
        boolean allApplied = true;
        ExecutorService threads = Executors.newCachedThreadPool();
        try (AgentBridge bridge = AgentBridge.open()) {
            List<Callable<PlanStatus>> runs = Stream.of(args)
                    .skip(1)
                    .map(feature -> of(feature, args[0], Path.of("")))
                    .<Callable<PlanStatus>>map(plan -> () -> bridge.plans().run(plan))
                    .toList();
            for (Future<PlanStatus> run : threads.invokeAll(runs)) {
                allApplied &= apply(bridge, run.get());
            }
        } finally {
            threads.shutdown();
        }
        if (System.out.checkError()) {
            System.err.println("cannot write the results to stdout; \"agent-bridge tasks\" shows them");
            System.exit(1);
        }
        System.exit(allApplied ? 0 : 1);
    }

    /** The second step starts from the first one's changes, so applying it applies both. */
    static Plan of(String feature, String verify, Path workspace) {
        return Plan.builder("feature")
                .step("write", TaskRequest.builder(feature).workspace(workspace).build())
                .step(
                        "test",
                        TaskRequest.builder("Add tests for this feature")
                                .workspace(workspace)
                                .verify(verify)
                                .repair(MOST_REPAIRS)
                                .build(),
                        "write")
                .build();
    }

    private static boolean apply(AgentBridge bridge, PlanStatus status) {
        boolean applied = status.result()
                .filter(task -> task.appliedAt().isPresent()
                        || bridge.changes().apply(task.id()).passed())
                .isPresent();
        String last = status.steps().stream()
                .flatMap(step -> step.task().stream())
                .reduce((earlier, later) -> later)
                .map(task -> "agent-bridge show " + task.id())
                .orElseGet(() -> status.steps().get(0).error().orElseThrow().getMessage());
        System.out.println((applied ? "Applied: " : "Not applied: ") + last);
        return applied;
    }
}
