package dev.agentbridge.internal.core;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Verification;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Applies and discards a task's changes. The record says what is about to happen before it does, so that after a crash
 * the next process can make the record, the log and the checkout agree.
 */
public final class Applies {
    private record Order(Optional<String> branch, String title, Optional<Predicate<Path>> check, boolean isDryRun)
            implements IsolatedWorkspace.ApplyRequest {}

    private final Host host;
    private final Gate gate;
    private final Workspaces workspaces;

    Applies(Host host, Gate gate, Workspaces workspaces) {
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
    }

    public ApplyResult apply(String id, @Nullable String branch, @Nullable String verify, boolean dryRun) {
        return gate.decide(
                "apply",
                id,
                List.of(),
                found -> withSettled(found.id, task -> {
                    List<Obstacle> obstacles = obstacles(task, verify);
                    ApplyResult result = obstacles.isEmpty()
                            ? attempt(task, branch, verify, dryRun)
                            : new ApplyResult.Refused(obstacles);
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

    public Task discard(String id) {
        return gate.decide(
                "discard",
                id,
                List.of(),
                found -> withSettled(found.id, task -> {
                    if (!task.status.isFinished()) {
                        throw new BridgeException(
                                BridgeException.Code.STILL_ACTIVE,
                                "task " + task.id + " has not ended; cancel it first");
                    }
                    if (task.request.isolation() == Isolation.NONE) {
                        throw new BridgeException(
                                BridgeException.Code.INVALID_REQUEST,
                                "task " + task.id
                                        + " ran in place, so its changes are in the workspace; undo them there");
                    }
                    if (task.discardedAt != null) {
                        gate.logRefusal(host.decision("discard", task.id), "it was discarded already");
                        return task.view();
                    }
                    return cleanUp(host.records()
                                    .update(
                                            task.id,
                                            now -> {
                                                now.discardedAt = host.clock().instant();
                                                begin(now, TaskRecord.Step.CLEAN_UP);
                                            },
                                            host.decision("discard", task.id)))
                            .view();
                }));
    }

    void settle(String id) {
        withSettled(id, task -> task);
    }

    /** Whoever holds the task's lock knows that a step which the record still names is nobody's work any more. */
    <T> T withSettled(String id, Function<TaskRecord, T> work) {
        return FileMutex.holding(host.state().taskLock(id), () -> {
            TaskRecord task = host.records().get(id);
            if (task.unsettled == TaskRecord.Step.APPLY) {
                host.supervisor().sweep(task.launchedBy, id);
                task = workspaces.open(task).recoverApply()
                        ? markApplied(task, "")
                        : host.records()
                                .update(
                                        id,
                                        now -> now.unsettled = null,
                                        host.decision("apply", id).refused("it was interrupted, and rolled back"));
            }
            return work.apply(task.unsettled == TaskRecord.Step.CLEAN_UP ? cleanUp(task) : task);
        });
    }

    private ApplyResult attempt(TaskRecord task, @Nullable String branch, @Nullable String newVerify, boolean dryRun) {
        gate.requireAllowed(host.config().current(), task.request.workspace());
        host.records().update(task.id, now -> {
            now.branch = branch;
            begin(now, dryRun ? null : TaskRecord.Step.APPLY);
        });
        IsolatedWorkspace copy = workspaces.open(task);
        ApplyResult result;
        try {
            result = verifyAndApply(task, copy, branch, newVerify, dryRun);
        } catch (BridgeException e) {
            if (!dryRun && copy.recoverApply()) {
                result = new ApplyResult.Applied(task.changes);
            } else {
                host.records().update(task.id, now -> now.unsettled = null);
                throw e;
            }
        }
        if (result instanceof ApplyResult.Applied && !dryRun) {
            TaskRecord applied = markApplied(
                    host.records().get(task.id),
                    newVerify == null
                            ? ""
                            : "verified with "
                                    + host.config().latestValid().masker().mask(newVerify));
            try {
                cleanUp(applied);
                earlierInChain(applied).forEach(earlier -> settle(earlier.id));
            } catch (BridgeException notCleanedUp) {
                host.problems().accept(notCleanedUp);
            }
        } else if (!dryRun) {
            host.records().update(task.id, now -> now.unsettled = null);
        }
        return result;
    }

    private ApplyResult verifyAndApply(
            TaskRecord task,
            IsolatedWorkspace copy,
            @Nullable String branch,
            @Nullable String newVerify,
            boolean dryRun) {
        String command = newVerify != null ? newVerify : task.trustedVerify().orElse(null);
        ShellCommands shell = new ShellCommands(
                host,
                task.id,
                warning -> host.records().update(task.id, now -> now.warn(warning)),
                host.closing()::get);
        List<TaskRecord.Checked> runs = new ArrayList<>();
        Predicate<Path> check = command == null
                ? null
                : directory -> {
                    TaskRecord.Checked run = shell.run(command, directory);
                    runs.add(run);
                    return run.passed();
                };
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

    /** Marks the task, and the earlier ones whose changes it carries, in one commit with the decision. */
    private TaskRecord markApplied(TaskRecord applied, String note) {
        return host.records().exclusively(() -> {
            TaskRecord task = host.records().get(applied.id);
            List<TaskRecord> chain = new ArrayList<>(List.of(task));
            earlierInChain(task).stream()
                    .filter(earlier ->
                            earlier.appliedAt == null && earlier.discardedAt == null && earlier.unsettled == null)
                    .forEach(chain::add);
            for (TaskRecord each : chain) {
                each.appliedAt = host.clock().instant();
                each.branch = task.branch;
                begin(each, TaskRecord.Step.CLEAN_UP);
            }
            host.records()
                    .commit(
                            chain,
                            host.decision("apply", task.id)
                                    .noting((task.branch == null ? note : "to branch " + task.branch + " " + note)
                                            .strip()));
            return task;
        });
    }

    private List<TaskRecord> earlierInChain(TaskRecord task) {
        List<TaskRecord> chain = new ArrayList<>();
        for (String id = task.continues; id != null; ) {
            Optional<TaskRecord> earlier = host.records().find(id);
            earlier.ifPresent(chain::add);
            id = earlier.map(found -> found.continues).orElse(null);
        }
        return chain;
    }

    private TaskRecord cleanUp(TaskRecord task) {
        if (task.discardedAt != null) {
            workspaces.open(task).discard();
        } else {
            workspaces.open(task).release();
        }
        return host.records().update(task.id, now -> {
            now.hasWorktree = false;
            now.unsettled = null;
        });
    }

    private void begin(TaskRecord task, TaskRecord.@Nullable Step step) {
        task.unsettled = step;
        task.supervisor = host.lease().take();
        task.launchedBy = task.supervisor;
    }
}
