package dev.agentbridge.internal.permission;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Lets only the owner decide, and logs every attempt that is turned away. Thread-safe. */
public record DecisionGuard(
        TaskRecords records, ProcessLauncher launcher, ConfigSource config, Map<String, String> environment) {
    private static final int LONGEST_LOGGED_TEXT = 4096;
    private static final int MOST_LOGGED_GRANTS = 100;

    /** Runs the owner's decision about a task. */
    public <T> T decide(Decision.Action action, String id, List<Grant> grants, Function<TaskRecord, T> decision) {
        return decide(Decision.By.OWNER, action, id, grants, decision);
    }

    /** Runs a decision that is made by the owner or on their behalf. */
    public <T> T decide(
            Decision.By decider,
            Decision.Action action,
            String id,
            List<Grant> grants,
            Function<TaskRecord, T> decision) {
        String subject = id;
        try {
            subject = records.get(id).id();
        } catch (BridgeException unknown) {
            // The caller is checked before an unknown id is reported, which the second read below does.
        }
        String taskId = subject;
        return logged(records.decision(action, taskId).madeBy(decider).granting(grants, null), () -> {
            requireOwner(action);
            return decision.apply(records.get(taskId));
        });
    }

    /** Turns away a caller who is inside a task. */
    public void admitOwner(Decision.Action action) {
        logged(records.decision(action, null), () -> {
            requireOwner(action);
            return true;
        });
    }

    /** Logs an attempt that came to nothing. */
    public void logRefusal(DecisionRecord attempt, String reason) {
        Optional<Masker> configured = configuredMasker();
        Masker masker = configured.orElseGet(() -> Masker.of(List.of(environment)));
        // Without the configuration its secrets are unknown, so no grant's value can be logged.
        List<Grant> asked = attempt.grants().stream()
                .limit(MOST_LOGGED_GRANTS)
                .map(grant -> configured.isPresent() ? grant.toString() : grant.kind())
                .map(grant -> Grant.parse(masker.mask(grant, LONGEST_LOGGED_TEXT)))
                .toList();
        String subject = attempt.taskId().map(id -> masker.mask(id, 64)).orElse(null);
        records.commit(
                List.of(),
                records.decision(attempt.action(), subject)
                        .madeBy(attempt.by().orElse(Decision.By.OWNER))
                        .granting(asked, null)
                        .refused(masker.mask(reason, LONGEST_LOGGED_TEXT)));
    }

    private Optional<Masker> configuredMasker() {
        try {
            return Optional.of(config.latestValid().masker());
        } catch (BridgeException broken) {
            return Optional.empty();
        }
    }

    private void requireOwner(Decision.Action action) {
        if (launcher.isInsideTask()) {
            throw new BridgeException(
                    BridgeException.Code.INSIDE_TASK,
                    Json.name(action)
                            + " was called from inside a task, and only the owner may do that; stop, and report what you need");
        }
    }

    private <T> T logged(DecisionRecord attempt, Supplier<T> work) {
        try {
            return work.get();
        } catch (BridgeException refusal) {
            try {
                logRefusal(attempt, refusal.getMessage());
            } catch (BridgeException notLogged) {
                // A sandboxed caller cannot write here, and must still hear why it was refused.
                refusal.addSuppressed(notLogged);
            }
            throw refusal;
        }
    }
}
