package dev.agentbridge.internal.plan;

import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.Verdicts;
import dev.agentbridge.internal.submission.Submitter;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Verdict;
import java.util.Optional;
import java.util.Set;

/** Where one step stands, and the record behind that. */
record StepStatus(String id, PlanStatus.State state, Optional<TaskRecord> record, Optional<BridgeException> error)
        implements PlanStatus.Step {
    /** The failures that say nothing about a step, and that the owner mends outside the plan. */
    private static final Set<Failure.Cause> NOT_THE_STEPS_FAULT =
            Set.of(Failure.Cause.AUTH, Failure.Cause.UNAVAILABLE, Failure.Cause.SETUP, Failure.Cause.BUDGET);

    static StepStatus without(String id, PlanStatus.State state) {
        return new StepStatus(id, state, Optional.empty(), Optional.empty());
    }

    static StepStatus failed(String id, BridgeException error) {
        return new StepStatus(id, PlanStatus.State.FAILED, Optional.empty(), Optional.of(error));
    }

    static StepStatus of(String id, TaskRecord task) {
        return new StepStatus(id, stateOf(task), Optional.of(task), Optional.empty());
    }

    /** The step as the next run of its plan would find it. */
    static StepStatus beforeRun(String id, TaskRecord task) {
        return needsNewRun(task)
                ? new StepStatus(id, PlanStatus.State.PENDING, Optional.of(task), Optional.empty())
                : of(id, task);
    }

    /** An agent's own failure stands until the owner edits the step or discards its task. */
    static boolean needsNewRun(TaskRecord task) {
        boolean mayPassNow = task.lifecycle().isRetryable()
                || task.lifecycle()
                        .failure()
                        .filter(failure -> NOT_THE_STEPS_FAULT.contains(failure.cause()))
                        .isPresent();
        return Submitter.wasCutShort(task) || task.changes().isDiscarded() || (mayPassNow && !task.needsDecision());
    }

    @Override
    public Optional<Task> task() {
        return record.map(TaskRecord::view);
    }

    boolean isDone() {
        return state == PlanStatus.State.DONE;
    }

    boolean stopsLaterSteps() {
        return state == PlanStatus.State.FAILED
                || state == PlanStatus.State.NEEDS_APPROVAL
                || state == PlanStatus.State.NEEDS_REVIEW
                || state == PlanStatus.State.BLOCKED;
    }

    private static PlanStatus.State stateOf(TaskRecord task) {
        if (!task.isFinished()) {
            return PlanStatus.State.RUNNING;
        }
        Verdict verdict = Verdicts.of(task);
        // A refusal that is only suspected holds up no work that completed, but may be why other work did not.
        if (verdict == Verdict.NEEDS_APPROVAL
                || (task.needsDecision() && task.status() != TaskStatus.COMPLETED && !Submitter.wasCutShort(task))) {
            return PlanStatus.State.NEEDS_APPROVAL;
        }
        if (verdict == Verdict.NEEDS_REVIEW) {
            return PlanStatus.State.NEEDS_REVIEW;
        }
        return verdict.isClear()
                        && !task.view().hasFailedChecks()
                        && task.changes().isAvailable()
                ? PlanStatus.State.DONE
                : PlanStatus.State.FAILED;
    }
}
