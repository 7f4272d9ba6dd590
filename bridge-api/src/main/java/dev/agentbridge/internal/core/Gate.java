package dev.agentbridge.internal.core;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.store.DecisionRecord;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** The rules on who may decide and what may run. Every attempt that they turn away is logged. */
final class Gate {
    private static final int LONGEST_LOGGED_TEXT = 4096;
    private static final int MOST_LOGGED_GRANTS = 100;

    private final Host host;

    Gate(Host host) {
        this.host = host;
    }

    /** Runs the owner's decision about a task. */
    <T> T decide(String action, String id, List<Grant> grants, Function<TaskRecord, T> decision) {
        String subject = id;
        try {
            subject = host.records().get(id).id;
        } catch (BridgeException unknown) {
            // Who is asking is checked first; reading it again below reports this.
        }
        String taskId = subject;
        return logged(host.decision(action, taskId).granting(grants, null), () -> {
            requireOwner(action);
            return decision.apply(host.records().get(taskId));
        });
    }

    /** Turns away a caller who is inside a task. */
    void admitOwner(String action) {
        logged(host.decision(action, null), () -> {
            requireOwner(action);
            return true;
        });
    }

    /** Logs an attempt that came to nothing. */
    void logRefusal(DecisionRecord attempt, String reason) {
        Optional<Masker> configured = configuredMasker();
        Masker masker = configured.orElseGet(() -> Masker.of(List.of(host.environment())));
        // Without the configuration its secrets are unknown, so no grant's value can be logged.
        List<Grant> asked = attempt.grants().stream()
                .limit(MOST_LOGGED_GRANTS)
                .map(grant -> configured.isPresent() ? grant.toString() : grant.kind())
                .map(grant -> Grant.parse(masker.mask(grant, LONGEST_LOGGED_TEXT)))
                .toList();
        String subject = attempt.taskId().map(id -> masker.mask(id, 64)).orElse(null);
        host.records()
                .commit(
                        List.of(),
                        host.decision(attempt.action(), subject)
                                .granting(asked, null)
                                .refused(masker.mask(reason, LONGEST_LOGGED_TEXT)));
    }

    /** Checks that a task may start here now. */
    void requireAdmissible(Config config, Path workspace) {
        if (!config.delegation()) {
            throw new BridgeException(
                    BridgeException.Code.DELEGATION_OFF,
                    "delegation is switched off; unset AGENT_BRIDGE_DELEGATION and the configuration's \"delegation\": false to allow it");
        }
        requireAllowed(config, workspace);
        long budget = config.budget().tokensPerDay();
        if (budget != Long.MAX_VALUE && host.usage().tokensToday() >= budget) {
            throw new BridgeException(
                    BridgeException.Code.BUDGET,
                    "today's budget of " + budget
                            + " tokens is spent; try again tomorrow, or raise budget.tokens_per_day");
        }
    }

    void requireAllowed(Config config, Path workspace) {
        Path real = Platform.real(workspace);
        List<Path> allowed = config.allowedWorkspaces();
        if (allowed != null && allowed.stream().map(Platform::real).noneMatch(real::startsWith)) {
            throw new BridgeException(
                    BridgeException.Code.WORKSPACE_NOT_ALLOWED,
                    real + " is outside allowed_workspaces; work elsewhere, or add it to the configuration");
        }
        if (!Files.isDirectory(real)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the workspace " + real
                            + " is not a directory; check the path, or if it has moved, work from its new place");
        }
    }

    private Optional<Masker> configuredMasker() {
        try {
            return Optional.of(host.config().latestValid().masker());
        } catch (BridgeException broken) {
            return Optional.empty();
        }
    }

    private void requireOwner(String action) {
        if (host.supervisor().isInsideTask()) {
            throw new BridgeException(
                    BridgeException.Code.INSIDE_TASK,
                    action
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
