package dev.agentbridge.internal.permission.grants;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import java.util.Optional;

/**
 * Rewrites grants for a re-run. Agents put their worktree's path into commands, and a re-run has another worktree.
 *
 * @param from the refused task's worktree, if it had one
 * @param to the re-run's worktree, if it has one
 */
public record WorktreeChange(Optional<String> from, Optional<String> to) {
    public Grant apply(Grant grant) {
        return new Grant(grant.kind(), apply(grant.value()));
    }

    public GrantOption apply(GrantOption option) {
        return GrantOption.of(apply(option.grant()), apply(option.exposes()))
                .withWide(option.isWide())
                .withSuggested(option.isSuggested());
    }

    private String apply(String text) {
        return from.isPresent() && to.isPresent() ? text.replace(from.get(), to.get()) : text;
    }
}
