package dev.agentbridge.agents.opencode;

import dev.agentbridge.agents.internal.HonouredRules;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.Grant;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Makes opencode ask about what the bridge's rules are about, and says which of those requests it would have allowed by itself.
 * Those are allowed again, unless a rule may deny them. Immutable.
 */
record RulesInForce(RunContext run, boolean approvesAll, Optional<OwnerRules> owners) {
    private static final Map<String, String> PERMISSION_BY_KIND = Map.of(
            Grant.COMMAND,
            RequiredPermission.BASH,
            Grant.EDIT,
            RequiredPermission.EDIT,
            Grant.READ,
            "read",
            Grant.HOST,
            "webfetch");

    static final HonouredRules HONOURED = new HonouredRules(PERMISSION_BY_KIND.keySet(), PERMISSION_BY_KIND.keySet());

    /** The permissions to ask about. Files are open by default on every agent, so only a deny changes that. */
    static List<String> permissionsToAskAbout(RunContext run) {
        return run.rules().stream()
                .filter(rule -> rule.isDeny()
                        || Set.of(Grant.COMMAND, Grant.HOST)
                                .contains(rule.pattern().kind()))
                .flatMap(rule ->
                        Stream.ofNullable(PERMISSION_BY_KIND.get(rule.pattern().kind())))
                .distinct()
                .toList();
    }

    boolean wouldBeAllowed(List<Grant> needs) {
        return approvesAll || (!needs.isEmpty() && needs.stream().allMatch(this::wouldBeAllowed));
    }

    private boolean wouldBeAllowed(Grant need) {
        String permission = PERMISSION_BY_KIND.getOrDefault(need.kind(), "");
        if (owners.isEmpty() || !permissionsToAskAbout(run).contains(permission)) {
            return false;
        }
        if (run.granted(GrantConfig.PERMISSION).contains(permission)) {
            return true;
        }
        OwnerRules rules = owners.get();
        return switch (need.kind()) {
            case Grant.COMMAND -> {
                List<String> parts = RequiredPermission.parts(need.value());
                yield !parts.isEmpty()
                        && parts.stream()
                                .allMatch(part -> run.granted(Grant.COMMAND).contains(part)
                                        || rules.allowsByName(permission, part));
            }
            // opencode's own defaults ask about the files that tend to hold secrets, and about those outside its
            // directory.
            case Grant.EDIT, Grant.READ ->
                Path.of(need.value()).normalize().startsWith(RepositoryFiles.root(run.directory()))
                        && !(need.kind().equals(Grant.READ) && need.value().matches(".*\\.env(\\.[^/]*)?"))
                        && Stream.of(need.value(), RequiredPermission.relative(need.value(), run))
                                .noneMatch(name -> rules.restricts(permission, name));
            default -> false;
        };
    }
}
