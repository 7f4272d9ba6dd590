package dev.agentbridge.agents.opencode;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The permissions that reach beyond the working directory. opencode allows them by default, so a run that must ask restates each. */
final class OutwardPermissions {
    static final String OUTSIDE = "external_directory";

    private static final List<String> BUILT_IN =
            List.of(RequiredPermission.BASH, "webfetch", "websearch", "codesearch", OUTSIDE);

    private OutwardPermissions() {}

    /** Those that this run is neither granted whole nor allowed by the bridge's profile. A later one takes precedence. */
    static List<String> toAskAbout(RunContext run, OwnerRules owners) {
        Optional<OwnerRules> profiles =
                OwnerRules.parse(run.profile().table("env").getOrDefault(GrantConfig.VARIABLE, ""), run.profile());
        // 1.x asks about other directories by itself, and knows which of them are its own.
        Stream<String> builtIn = BUILT_IN.stream()
                .filter(permission -> !permission.equals(OUTSIDE)
                        || OpenCodeAdapter.isVersion2(run)
                        || owners.agents().stream().anyMatch(agent -> owners.allowsAll(agent, OUTSIDE)));
        return Stream.concat(builtIn, owners.mcpPermissions().stream())
                .filter(permission -> !run.granted(GrantConfig.PERMISSION).contains(permission))
                .filter(permission -> profiles.filter(own -> own.allowsAll(owners.primaryAgent(), permission))
                        .isEmpty())
                .toList();
    }

    static boolean isBuiltIn(String permission) {
        return BUILT_IN.contains(permission);
    }

    /** Where opencode puts the rest of a long output, which it then tells the model to read. */
    static List<String> ownFolders(RunContext run) {
        return Stream.of("tool-output", "shell")
                .map(OpenCodeNeeds.data(run)::resolve)
                .map(folder -> AgentFiles.withSlashes(folder) + "/*")
                .toList();
    }
}
