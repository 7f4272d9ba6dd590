package dev.agentbridge.cli.robustness;

import dev.agentbridge.model.Change;
import dev.agentbridge.model.Task;
import java.util.Locale;
import java.util.Random;

/** The commands that the fault suite kills and races. */
enum Action {
    DELEGATE,
    APPROVE,
    APPROVE_AND_REMEMBER,
    DISMISS,
    AMEND,
    APPLY,
    APPLY_A_PART,
    APPLY_AND_COMMIT,
    DISCARD;

    /** The command line, given the task's text for a delegate and its id for any other. */
    String[] arguments(String subject) {
        return switch (this) {
            case DELEGATE, AMEND, APPLY -> new String[] {word(), subject};
            case APPROVE -> new String[] {word(), subject, "--grant", "command:" + Rig.COMMAND, "--yes"};
            case APPROVE_AND_REMEMBER -> new String[] {"approve", subject, "--remember", "--yes"};
            case APPLY_A_PART -> new String[] {"apply", subject, Audit.PART};
            case APPLY_AND_COMMIT -> new String[] {"apply", subject, "--commit"};
            case DISMISS, DISCARD -> new String[] {word(), subject, "--yes"};
        };
    }

    boolean isDoneTo(Task task) {
        return switch (this) {
            case DELEGATE -> task.status().isFinished();
            case APPROVE, APPROVE_AND_REMEMBER, DISMISS -> !task.needsDecision();
            case AMEND -> task.changes().stream().map(Change::path).anyMatch(Audit.OWNERS_EDIT::equals);
            case APPLY, APPLY_AND_COMMIT -> task.appliedAt().isPresent();
            case APPLY_A_PART -> !task.appliedPaths().isEmpty();
            case DISCARD -> task.discardedAt().isPresent();
        };
    }

    /** When a fault strikes, as a share of the command's time. A rule is stored in its first moments, and the re-run takes the rest. */
    double momentOfFault(Random random) {
        return Math.pow(random.nextDouble(), this == APPROVE_AND_REMEMBER ? 3 : 1);
    }

    String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
