package dev.agentbridge.cli.robustness;

import dev.agentbridge.model.Task;
import java.util.Locale;

/** The commands that the fault suite kills and races. */
enum Action {
    DELEGATE,
    APPROVE,
    DISMISS,
    APPLY,
    DISCARD;

    /** The command line, given the task's text for a delegate and its id for any other. */
    String[] arguments(String subject) {
        return switch (this) {
            case DELEGATE, APPLY -> new String[] {word(), subject};
            case APPROVE -> new String[] {word(), subject, "--grant", "command:" + Rig.COMMAND, "--yes"};
            case DISMISS, DISCARD -> new String[] {word(), subject, "--yes"};
        };
    }

    boolean isDoneTo(Task task) {
        return switch (this) {
            case DELEGATE -> task.status().isFinished();
            case APPROVE, DISMISS -> !task.needsDecision();
            case APPLY -> task.appliedAt().isPresent();
            case DISCARD -> task.discardedAt().isPresent();
        };
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
