package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Rule;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Set;

/** The kinds of allow and of deny that an agent can be made to ask about. Immutable. */
public record HonouredRules(Set<String> allows, Set<String> denies) {

    /** The run's other rules. */
    public List<Rule> missedIn(RunContext run) {
        return run.rules().stream()
                .filter(rule -> !(rule.isDeny() ? denies : allows)
                        .contains(rule.pattern().kind()))
                .toList();
    }
}
