package dev.agentbridge.internal.schedule;

import dev.agentbridge.internal.changes.ChangeSteps;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.record.TaskOwnership;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.run.InterruptedTasks;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.model.BridgeException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds and finishes what dead processes left: their running tasks, and their half-done applies and discards. Thread-safe. */
public record Recovery(
        TaskRecords records,
        TaskOwnership ownership,
        ProcessLauncher launcher,
        InterruptedTasks interrupted,
        ChangeSteps steps,
        ProblemReporter problems,
        StateDirectory state,
        Patience patience) {
    private static final List<String> INDEXES = Stream.concat(
                    TaskRecords.UNFINISHED.stream(), Stream.of(TaskRecords.UNSETTLED))
            .toList();

    /** A task that cannot be recovered now is reported, and does not keep the owner from the others. */
    public void run() {
        try {
            Trash.remove(state.formerSpares());
        } catch (BridgeException e) {
            problems.report(e);
        }
        for (String index : INDEXES) {
            for (String id : records.ids(index)) {
                try {
                    if (!ownership.isClaimed(id) && !patience.isStopRequested()) {
                        inspect(id, index);
                    }
                } catch (RuntimeException | LinkageError | AssertionError e) {
                    problems.report("the recovery of task " + id, e);
                }
            }
        }
    }

    private void inspect(String id, String index) {
        Optional<TaskRecord> found = records.find(id);
        if (found.isEmpty()) {
            if (!records.exists(id)) {
                records.reindex(id);
            }
        } else if (!TaskRecords.indexes(found.get()).contains(index)) {
            records.reindex(id);
        } else if (ownership.isAbandoned(found.get()) && !launcher.isInsideTask()) {
            if (index.equals(TaskRecords.UNSETTLED)) {
                // Any call may be the one that recovers. As after a cancel, each step gets only a short grace.
                steps.withStepsFinished(id, patience.stopping(), task -> task);
            } else {
                interrupted.takeOverAndEnd(id);
            }
        }
    }
}
