package dev.agentbridge.internal.permission;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.history.UsageLog;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Decides whether a task may start, and where. Thread-safe. */
public record AdmissionPolicy(UsageLog usage) {

    /** Checks that a task may start here now. */
    public void requireAdmissible(Config config, Path workspace) {
        if (!config.delegation()) {
            throw new BridgeException(
                    BridgeException.Code.DELEGATION_OFF,
                    "delegation is switched off; unset AGENT_BRIDGE_DELEGATION and the configuration's \"delegation\": false to allow it");
        }
        requireAllowed(config, workspace);
        long budget = config.budget().tokensPerDay();
        if (budget != Long.MAX_VALUE && usage.tokensToday() >= budget) {
            throw new BridgeException(
                    BridgeException.Code.BUDGET,
                    "today's budget of " + budget
                            + " tokens is spent; try again tomorrow, or raise budget.tokens_per_day");
        }
    }

    /** Checks that the workspace exists, and that the configuration allows it. */
    public void requireAllowed(Config config, Path workspace) {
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
}
