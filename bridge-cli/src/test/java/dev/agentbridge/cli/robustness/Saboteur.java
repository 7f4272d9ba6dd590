package dev.agentbridge.cli.robustness;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Task;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Spoils one machine's commands with one kind of fault, and audits the machine after each. */
final class Saboteur {
    private static final int KILLED = 128 + 9;

    private final Rig rig;
    private final Audit audit;
    private final Fault fault;

    Saboteur(Rig rig, Fault fault) throws IOException, InterruptedException {
        this.rig = rig;
        this.audit = new Audit(rig, fault.failsTasks());
        this.fault = fault;
        rig.configureForRules();
    }

    /** Runs a command on new tasks until the fault strikes before its end, and says what that left. */
    String spoil(Action action) throws Exception {
        Optional<String> outcome = Optional.empty();
        try {
            while (outcome.isEmpty()) {
                outcome = round(action);
            }
        } catch (AssertionError violation) {
            throw new AssertionError("after " + action.word() + ": " + violation.getMessage(), violation);
        }
        return action.word() + ": " + outcome.get();
    }

    private Optional<String> round(Action action) throws Exception {
        Set<String> earlier = rig.bridge.tasks().list().stream().map(Task::id).collect(toSet());
        Predicate<Task> isRecent = task -> !earlier.contains(task.id());
        String subject = action == Action.DELEGATE
                ? audit.script()
                : rig.run(audit.script()).id();

        if (action == Action.AMEND) {
            Files.writeString(rig.task(subject).worktree().orElseThrow().resolve(Audit.OWNERS_EDIT), "By the owner.\n");
        }
        Fault.Run run = fault.run(action, subject);

        audit.check(action, isRecent);
        Machine.Result result = run.result();
        int success = action == Action.DELEGATE ? 3 : 0;
        assertThat(result.stderr()).doesNotContain("please report it", "\tat ");
        if (!run.struck() || !fault.failsTasks()) {
            assertThat(result.exitCode()).as(result.stderr()).isIn(KILLED, success);
        }
        if (action != Action.DELEGATE && result.exitCode() == success) {
            assertThat(action.isDoneTo(rig.task(subject)))
                    .as("%s is done when it says so", action)
                    .isTrue();
        }
        Optional<String> outcome =
                Optional.of(outcome(action, subject, isRecent)).filter(left -> run.struck());
        if (action != Action.DELEGATE && !action.isDoneTo(rig.task(subject))) {
            rig.machine.runHere(action.arguments(subject)).expect(0);
            assertThat(action.isDoneTo(rig.task(subject)))
                    .as("%s works when it is repeated", action)
                    .isTrue();
            audit.check(action, isRecent);
        }
        audit.clear();
        return outcome;
    }

    private String outcome(Action action, String id, Predicate<Task> isRecent) {
        if (action == Action.DELEGATE || action == Action.APPROVE || action == Action.APPROVE_AND_REMEMBER) {
            return rig.bridge.tasks().list().stream()
                    .filter(isRecent)
                    .filter(task -> !task.id().equals(id))
                    .findFirst()
                    .map(task -> task.failure().isEmpty()
                            ? "done"
                            : task.changes().isEmpty() ? "failed before any work" : "failed, work kept")
                    .orElse("not done");
        }
        boolean rolledBack = rig.bridge.approvals().decisions().stream()
                .anyMatch(decision -> !decision.accepted() && decision.taskId().equals(Optional.of(id)));
        return action.isDoneTo(rig.task(id)) ? "done" : rolledBack ? "rolled back" : "not done";
    }
}
