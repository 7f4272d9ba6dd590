package dev.agentbridge.internal.config;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.model.Profile;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.Pattern;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.validator.constraints.Range;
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
        Map<
                        @Pattern(regexp = Config.NAME, message = Config.BAD_NAME) String,
                        @NotEmpty(message = "needs at least one member") List<String>>
                pools,

        @Range(min = 1, max = 10_000, message = Limits.BETWEEN)
        long maxParallel,

        @Nullable List<Path> allowedWorkspaces,
        boolean delegation,

        List<@Pattern(regexp = Config.VARIABLES, message = Config.BAD_VARIABLES) String> passEnv,
        Optional<String> notifyCommand,
        @Valid Budget budget,
        @Valid Limits limits,
        Masker masker) {
    static final String NAME = "[A-Za-z0-9][\\w.-]{0,63}";
    static final String BAD_NAME = "needs a name of letters, digits, dots, dashes and underscores";
    static final String VARIABLE = "[A-Za-z_][\\w().-]*";
    static final String VARIABLES = VARIABLE + "\\*?";
    static final String BAD_VARIABLES = "must list variables by name, without values";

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
