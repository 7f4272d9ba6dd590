package dev.agentbridge.examples;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskManager;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * A plan of several steps as ordinary Java: write a feature, test it, and repair it while its checks fail. Each step
 * starts from the changes of the one before, so applying the last applies them all. Thread-safe.
 */
@SuppressWarnings("SystemOut") // This is a program.
public final class Plan {
    private static final int MOST_REPAIRS = 2;

    private final TaskManager tasks;

    Plan(TaskManager tasks) {
        this.tasks = tasks;
    }

    /** Takes a verify command and some features, builds the features side by side, and applies those that pass. */
    public static void main(String[] args) {
        if (args.length < 2) {
            System.err.println("Give a verify command and one or more features, as in: plan 'make test' 'Add a pager'");
            System.exit(2);
        }
        boolean allApplied = true;
        try (AgentBridge bridge = AgentBridge.open()) {
            Plan plan = new Plan(bridge.tasks());
            List<CompletableFuture<Task>> features = Stream.of(args)
                    .skip(1)
                    .map(feature -> plan.start(
                            TaskRequest.builder(feature).verify(args[0]).build()))
                    .toList();
            for (CompletableFuture<Task> feature : features) {
                allApplied &= apply(bridge, feature.join());
            }
        }
        if (System.out.checkError()) {
            System.err.println("cannot write the results to stdout; \"agent-bridge tasks\" shows them");
            System.exit(1);
        }
        System.exit(allApplied ? 0 : 1);
    }

    /** A future of the last step that ran. The plan stops early at a step that fails or needs its owner. */
    CompletableFuture<Task> start(TaskRequest feature) {
        return tasks.submit(feature).result().thenCompose(this::test);
    }

    /** The workspace, the owned paths and the verify command carry over from the earlier task. */
    private CompletableFuture<Task> test(Task written) {
        if (!wentWell(written)) {
            return CompletableFuture.completedFuture(written);
        }
        return tasks.submit(TaskRequest.builder("Add tests for this feature")
                        .from(written.id())
                        .repair(MOST_REPAIRS)
                        .build())
                .result();
    }

    private static boolean apply(AgentBridge bridge, Task last) {
        boolean applied = wentWell(last) && bridge.changes().apply(last.id()) instanceof ApplyResult.Applied;
        System.out.println((applied ? "Applied: " : "Not applied: ") + "agent-bridge show " + last.id());
        return applied;
    }

    private static boolean wentWell(Task task) {
        return task.status() == TaskStatus.COMPLETED && !task.needsDecision();
    }
}
