package dev.agentbridge.internal.changes;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.policy.AdmissionPolicy;
import dev.agentbridge.internal.policy.DecisionGuard;
import dev.agentbridge.internal.sandbox.LateRefusals;
import dev.agentbridge.internal.sandbox.TaskCaller;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.internal.task.VerificationRecord;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.OwnerCommands;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Verification;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Applies a task's changes once they pass every check. Thread-safe. */
public final class ChangeApplier {
    private record ApplyOrder(Optional<String> branch, String title, Optional<Predicate<Path>> check, boolean isDryRun)
            implements IsolatedWorkspace.ApplyRequest {}

    private final TaskRecords records;
    private final ConfigSource configs;
    private final DecisionGuard guard;
    private final AdmissionPolicy admission;
    private final Workspaces workspaces;
    private final OwnerCommands commands;
    private final ChangeSteps steps;
    private final FrozenChanges frozen;
    private final LateRefusals lateRefusals;
    private final ProblemReporter problems;
    private final Patience patience;

    public ChangeApplier(
            TaskRecords records,
            ConfigSource configs,
            DecisionGuard guard,
            AdmissionPolicy admission,
            Workspaces workspaces,
            OwnerCommands commands,
            ChangeSteps steps,
            FrozenChanges frozen,
            LateRefusals lateRefusals,
            ProblemReporter problems,
            Patience patience) {
        this.records = records;
        this.configs = configs;
        this.guard = guard;
        this.admission = admission;
        this.workspaces = workspaces;
        this.commands = commands;
        this.steps = steps;
        this.frozen = frozen;
        this.lateRefusals = lateRefusals;
        this.problems = problems;
        this.patience = patience;
    }

    public ApplyResult apply(String id, @Nullable String branch, @Nullable String verify, boolean dryRun) {
        return guard.decide(
                "apply",
                id,
                List.of(),
                found -> steps.withStepsFinished(frozen.followMove(found).id(), patience, task -> {
                    ApplyResult result = applyIfFit(task, branch, verify, dryRun);
                    if (result instanceof ApplyResult.Refused refused && !dryRun) {
                        guard.logRefusal(
                                records.decision("apply", task.id()),
                                refused.obstacles().stream()
                                        .map(obstacle -> Json.name(obstacle.kind()))
                                        .collect(joining(", ")));
                    }
                    return result;
                }));
    }

    private ApplyResult applyIfFit(TaskRecord found, @Nullable String branch, @Nullable String verify, boolean dryRun) {
        patience.requireNotStopped("anything was applied");
        TaskRecord task;
        try {
            task = found.awaitsFreeze() ? frozen.ensureFrozen(found) : found;
        } catch (BridgeException e) {
            if (e.code() == BridgeException.Code.CANCELED) {
                throw e;
            }
            return new ApplyResult.Refused(List.of(Obstacle.of(Obstacle.Kind.NOT_COMPLETED, e.getMessage())));
        }
        if (verify == null
                && task.changes().isUndecided()
                && task.changes().verification().filter(Verification::isDue).isPresent()) {
            task = runDueVerify(task);
        }
        List<Obstacle> obstacles = obstacles(task, verify);
        return obstacles.isEmpty() ? attempt(task, branch, verify, dryRun) : new ApplyResult.Refused(obstacles);
    }

    private TaskRecord runDueVerify(TaskRecord task) {
        admission.requireAllowed(configs.current(), task.request().workspace());
        List<VerificationRecord> runs = new ArrayList<>();
        workspaces.open(task).verify(check(task, task.trustedVerify().orElseThrow(), runs));
        return records.update(task.id(), now -> now.changes().markVerified(runs.get(0)));
    }

    /** A check that runs the command, and adds each result to the list. */
    private Predicate<Path> check(TaskRecord task, String command, List<VerificationRecord> runs) {
        TaskCaller caller = lateRefusals.callerFor(task, patience);
        String shown = configs.latestValid().masker().mask(command);
        return directory -> {
            patience.progress().accept("verifying task " + task.id() + " with \"" + shown + "\"");
            VerificationRecord run = commands.run(caller, command, directory);
            patience.requireNotStopped("anything was applied");
            runs.add(run);
            return run.passed();
        };
    }

    private ApplyResult attempt(TaskRecord task, @Nullable String branch, @Nullable String newVerify, boolean dryRun) {
        admission.requireAllowed(configs.current(), task.request().workspace());
        steps.beginApply(task.id(), Optional.ofNullable(branch), dryRun);
        IsolatedWorkspace copy = workspaces.open(task);
        ApplyResult result;
        try {
            result = verifyAndApply(task, copy, branch, newVerify, dryRun);
        } catch (BridgeException e) {
            if (dryRun || !wentThrough(task, copy, e)) {
                throw e;
            }
            result = new ApplyResult.Applied(task.changes().files());
        }
        if (result instanceof ApplyResult.Applied && !dryRun) {
            TaskRecord applied = steps.markApplied(
                    task.id(),
                    newVerify == null
                            ? ""
                            : "verified with " + configs.latestValid().masker().mask(newVerify));
            try {
                steps.cleanUpChain(applied, patience);
            } catch (BridgeException notCleanedUp) {
                problems.report(notCleanedUp);
            }
        } else if (!dryRun) {
            steps.abandonApply(task.id());
        }
        return result;
    }

    /** Whether an apply that failed had written everything by then. If that cannot be told now, the step stays on the record for the next call. */
    private boolean wentThrough(TaskRecord task, IsolatedWorkspace copy, BridgeException failure) {
        try {
            if (copy.recoverApply()) {
                return true;
            }
            steps.abandonApply(task.id());
        } catch (BridgeException alsoFailed) {
            failure.addSuppressed(alsoFailed);
        }
        return false;
    }

    private ApplyResult verifyAndApply(
            TaskRecord task,
            IsolatedWorkspace copy,
            @Nullable String branch,
            @Nullable String newVerify,
            boolean dryRun) {
        String command = newVerify != null ? newVerify : task.trustedVerify().orElse(null);
        List<VerificationRecord> runs = new ArrayList<>();
        Predicate<Path> check = command == null ? null : check(task, command, runs);
        if (newVerify != null && check != null) {
            if (!copy.verify(check)) {
                return new ApplyResult.Refused(List.of(verifyFailed(runs.get(0))));
            }
        }
        ApplyResult result = copy.apply(
                new ApplyOrder(Optional.ofNullable(branch), task.view().title(), Optional.ofNullable(check), dryRun));
        // A command given for one apply does not replace the task's own, so its result is kept only if that apply
        // succeeds.
        if (newVerify != null && result.passed() && !dryRun) {
            records.update(task.id(), now -> now.changes().markVerified(runs.get(0)));
        }
        if (result instanceof ApplyResult.Refused refused && !runs.isEmpty()) {
            Obstacle explained = Obstacle.of(
                    Obstacle.Kind.VERIFY_FAILED,
                    "combined with the checkout as it is now, " + OwnerCommands.describe(runs.get(runs.size() - 1))
                            + "; delegate the task again on top of it");
            return new ApplyResult.Refused(refused.obstacles().stream()
                    .map(obstacle -> obstacle.kind() == Obstacle.Kind.VERIFY_FAILED ? explained : obstacle)
                    .toList());
        }
        return result;
    }

    private static List<Obstacle> obstacles(TaskRecord task, @Nullable String newVerify) {
        if (task.changes().isApplied()) {
            return List.of(Obstacle.of(Obstacle.Kind.ALREADY_APPLIED, "the task was applied already"));
        }
        if (task.changes().isDiscarded()) {
            return List.of(Obstacle.of(Obstacle.Kind.DISCARDED, "the task was discarded; delegate it again"));
        }
        List<Obstacle> obstacles = new ArrayList<>();
        if (task.status() != TaskStatus.COMPLETED) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.NOT_COMPLETED,
                    "the task did not complete (" + Json.name(task.status())
                            + "); finish its work in a follow-up task"));
        } else if (task.changes().files().isEmpty()) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.NO_CHANGES,
                    task.runsInPlace()
                            ? "the task ran in place, so there is nothing to apply"
                            : "the task changed nothing"));
        }
        if (newVerify == null && task.origin().verifyUntrusted()) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.VERIFY_UNTRUSTED,
                    "the verify command came from an imported file; to agree to it, give it as your own verify command: "
                            + SafeText.shellWord(task.maskedRequest().verify().orElse(""))));
        } else if (newVerify == null) {
            task.changes()
                    .verification()
                    .filter(result -> !result.passed())
                    .ifPresent(failed -> obstacles.add(verifyFailed(failed)));
        }
        if (!obstacles.isEmpty() && !task.changes().outOfScope().isEmpty()) {
            obstacles.add(new Obstacle(
                    Obstacle.Kind.OUT_OF_SCOPE,
                    "the task does not own these paths",
                    task.changes().outOfScope()));
        }
        return obstacles;
    }

    private static Obstacle verifyFailed(Verification failed) {
        return Obstacle.of(
                Obstacle.Kind.VERIFY_FAILED,
                "the verify command " + OwnerCommands.describe(failed) + "; fix that in a follow-up task");
    }
}
