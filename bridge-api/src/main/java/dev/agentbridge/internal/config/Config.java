package dev.agentbridge.internal.config;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.model.Profile;
import jakarta.validation.constraints.Min;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A validated configuration, apart from the {@link WorkspaceSettings}.
 *
 * @param profiles the configured profiles, and one for each adapter that has a default program
 * @param allowedWorkspaces null when any workspace is allowed
 * @param passEnv the names of further variables for agents, setup and verify
 */
public record Config(
        Map<String, Profile> profiles,
        Map<String, List<String>> pools,
        long maxParallel,
        @Nullable List<Path> allowedWorkspaces,
        boolean delegation,

        List<String> passEnv,
        Budget budget,
        Limits limits,

        Masker masker) {

    /** Token budgets; {@code Long.MAX_VALUE} where none is set. */
    public record Budget(
            @Min(value = 1, message = "must be at least {value}")
            long tokensPerTask,

            @Min(value = 1, message = "must be at least {value}")
            long tokensPerDay) {}
}
