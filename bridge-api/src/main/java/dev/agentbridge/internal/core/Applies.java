package dev.agentbridge.internal.core;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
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

/** Applies a task's changes once they pass every check. */
public final class Applies {
    private record Order(Optional<String> branch, String title, Optional<Predicate<Path>> check, boolean isDryRun)
            implements IsolatedWorkspace.ApplyRequest {}

    private final Host host;
    private final Gate gate;
    private final Workspaces workspaces;

    private final ChangeSteps steps;
    private final FrozenChanges changes;

    Applies(Host host, Gate gate, Workspaces workspaces, ChangeSteps steps, FrozenChanges changes) {
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
        this.steps = steps;
        this.changes = changes;
    }

    public ApplyResult apply(String id, @Nullable String branch, @Nullable String verify, boolean dryRun) {
        return gate.decide(
                "apply",
                id,
                List.of(),
                found -> steps.withSettled(changes.locate(found).id, host.patience(), task -> {
                    ApplyResult result = applyIfFit(task, branch, verify, dryRun);
                    if (result instanceof ApplyResult.Refused refused && !dryRun) {
                        gate.logRefusal(
                                host.decision("apply", task.id),
                                refused.obstacles().stream()
                                        .map(obstacle -> Json.name(obstacle.kind()))
                                        .collect(joining(", ")));
                    }
                    return result;
                }));
    }

    private ApplyResult applyIfFit(TaskRecord found, @Nullable String branch, @Nullable String verify, boolean dryRun) {
        host.patience().requireNotStopped("anything was applied");
        TaskRecord task;
        try {
            task = found.awaitsFreeze() ? changes.reach(found) : found;
        } catch (BridgeException e) {
            if (e.code() == BridgeException.Code.CANCELED) {
                throw e;
            }
            return new ApplyResult.Refused(List.of(Obstacle.of(Obstacle.Kind.NOT_COMPLETED, e.getMessage())));
        }
        if (verify == null
                && task.appliedAt == null
                && task.discardedAt == null
                && task.verification != null
                && task.verification.isDue()) {
            task = runDueVerify(task);
        }
        List<Obstacle> obstacles = obstacles(task, verify);
        return obstacles.isEmpty() ? attempt(task, branch, verify, dryRun) : new ApplyResult.Refused(obstacles);
    }

    private TaskRecord runDueVerify(TaskRecord task) {
        gate.requireAllowed(host.config().current(), task.request.workspace());
        List<TaskRecord.Checked> runs = new ArrayList<>();
        workspaces.open(task).verify(check(task, task.trustedVerify().orElseThrow(), runs));
        return host.records().update(task.id, now -> now.verification = runs.get(0));
    }

    /** A check that runs the command, and adds each result to the list. */
    private Predicate<Path> check(TaskRecord task, String command, List<TaskRecord.Checked> runs) {
        ShellCommands shell =
                new ShellCommands(host, task.id, warning -> workspaces.warn(task.id, warning), host.patience());
        String shown = host.config().latestValid().masker().mask(command);
        return directory -> {
            host.patience().progress().accept("verifying task " + task.id + " with \"" + shown + "\"");
            TaskRecord.Checked run = shell.run(command, directory);
            host.patience().requireNotStopped("anything was applied");
            runs.add(run);
            return run.passed();
        };
    }

    private ApplyResult attempt(TaskRecord task, @Nullable String branch, @Nullable String newVerify, boolean dryRun) {
        gate.requireAllowed(host.config().current(), task.request.workspace());
        host.records().update(task.id, now -> {
            now.branch = branch;
            steps.begin(now, dryRun ? null : TaskRecord.Step.APPLY);
        });
        IsolatedWorkspace copy = workspaces.open(task);
        ApplyResult result;
        try {
            result = verifyAndApply(task, copy, branch, newVerify, dryRun);
        } catch (BridgeException e) {
            if (dryRun || !wentThrough(task, copy, e)) {
                throw e;
            }
            result = new ApplyResult.Applied(task.changes);
        }
        if (result instanceof ApplyResult.Applied && !dryRun) {
            TaskRecord applied = steps.markApplied(
                    task.id,
                    newVerify == null
                            ? ""
                            : "verified with "
                                    + host.config().latestValid().masker().mask(newVerify));
            try {
                steps.cleanUpChain(applied);
            } catch (BridgeException notCleanedUp) {
                host.problems().accept(notCleanedUp);
            }
        } else if (!dryRun) {
            host.records().update(task.id, now -> now.unsettled = null);
        }
        return result;
    }

    /** Whether an apply that failed had written everything by then. If even that is unknown, the next call finds out. */
    private boolean wentThrough(TaskRecord task, IsolatedWorkspace copy, BridgeException failure) {
        try {
            if (copy.recoverApply()) {
                return true;
            }
            host.records().update(task.id, now -> now.unsettled = null);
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
        List<TaskRecord.Checked> runs = new ArrayList<>();
        Predicate<Path> check = command == null ? null : check(task, command, runs);
        if (newVerify != null && check != null) {
            if (!copy.verify(check)) {
                return new ApplyResult.Refused(List.of(verifyFailed(runs.get(0))));
            }
        }
        ApplyResult result = copy.apply(
                new Order(Optional.ofNullable(branch), task.view().title(), Optional.ofNullable(check), dryRun));
        // A command given for one apply says nothing about the next, so it is recorded only with the changes that it
        // let in.
        if (newVerify != null && result.passed() && !dryRun) {
            host.records().update(task.id, now -> now.verification = runs.get(0));
        }
        if (result instanceof ApplyResult.Refused refused && !runs.isEmpty()) {
            Obstacle explained = Obstacle.of(
                    Obstacle.Kind.VERIFY_FAILED,
                    "combined with the checkout as it is now, " + ShellCommands.describe(runs.get(runs.size() - 1))
                            + "; delegate the task again on top of it");
            return new ApplyResult.Refused(refused.obstacles().stream()
                    .map(obstacle -> obstacle.kind() == Obstacle.Kind.VERIFY_FAILED ? explained : obstacle)
                    .toList());
        }
        return result;
    }

    private static List<Obstacle> obstacles(TaskRecord task, @Nullable String newVerify) {
        if (task.appliedAt != null) {
            return List.of(Obstacle.of(Obstacle.Kind.ALREADY_APPLIED, "the task was applied already"));
        }
        if (task.discardedAt != null) {
            return List.of(Obstacle.of(Obstacle.Kind.DISCARDED, "the task was discarded; delegate it again"));
        }
        List<Obstacle> obstacles = new ArrayList<>();
        if (task.status != TaskStatus.COMPLETED) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.NOT_COMPLETED,
                    "the task did not complete (" + Json.name(task.status)
                            + "); finish its work with a follow-up (delegate --from)"));
        } else if (task.changes.isEmpty()) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.NO_CHANGES,
                    task.request.isolation() == Isolation.NONE
                            ? "the task ran in place, so there is nothing to apply"
                            : "the task changed nothing"));
        }
        if (newVerify == null && task.verifyUntrusted) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.VERIFY_UNTRUSTED,
                    "the verify command came from an imported file; to agree to it, pass --verify "
                            + SafeText.shellWord(task.maskedRequest.verify().orElse(""))));
        } else if (newVerify == null && task.verification != null && !task.verification.passed()) {
            obstacles.add(verifyFailed(task.verification));
        }
        if (!obstacles.isEmpty() && !task.outOfScope.isEmpty()) {
            obstacles.add(
                    new Obstacle(Obstacle.Kind.OUT_OF_SCOPE, "the task does not own these paths", task.outOfScope));
        }
        return obstacles;
    }

    private static Obstacle verifyFailed(Verification failed) {
        return Obstacle.of(
                Obstacle.Kind.VERIFY_FAILED,
                "the verify command " + ShellCommands.describe(failed)
                        + "; fix that with a follow-up (delegate --from)");
    }
}
