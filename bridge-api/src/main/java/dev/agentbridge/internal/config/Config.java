package dev.agentbridge.internal.config;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.model.Profile;
import jakarta.validation.constraints.Min;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A validated configuration, apart from the {@link WorkspaceSettings}.
 *
 * @param profiles the configured profiles, and one for each adapter that has a default program
 * @param allowedWorkspaces null when any workspace is allowed
 * @param passEnv the names of further variables for agents, setup and verify
 * @param notifyCommand the shell command that is told when a task needs a decision or ends
 */
public record Config(
        Map<String, Profile> profiles,
        Map<String, List<String>> pools,
        long maxParallel,
        @Nullable List<Path> allowedWorkspaces,
        boolean delegation,

        List<String> passEnv,
        Optional<String> notifyCommand,
        Budget budget,
        Limits limits,

        Masker masker) {

    /** Why a request cannot name this profile or pool, if it cannot. */
    public Optional<String> problemWithAgent(String name) {
        return profiles.containsKey(name) || pools.containsKey(name)
                ? Optional.empty()
                : Optional.of("there is no agent \"" + name + "\"; choose from "
                        + Stream.concat(profiles.keySet().stream(), pools.keySet().stream())
                                .collect(Collectors.joining(", ")));
    }

    /** Token budgets; {@code Long.MAX_VALUE} where none is set. */
    public record Budget(
            @Min(value = 1, message = "must be at least {value}")
            long tokensPerTask,

            @Min(value = 1, message = "must be at least {value}")
            long tokensPerDay) {}

    public Config withMasker(Masker other) {
        return new Config(
                profiles,
                pools,
                maxParallel,
                allowedWorkspaces,
                delegation,
                passEnv,
                notifyCommand,
                budget,
                limits,
                other);
    }
}
