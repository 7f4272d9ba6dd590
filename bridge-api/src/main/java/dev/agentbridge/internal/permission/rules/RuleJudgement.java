package dev.agentbridge.internal.permission.rules;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.RuleVerdict;
import dev.agentbridge.model.StandingRule;
import java.util.List;

/** What the rules say about one request. Immutable. */
public record RuleJudgement(Outcome outcome, List<RuleEntry> entries, String explanation) implements RuleVerdict {
    static RuleJudgement open(String why) {
        return new RuleJudgement(Outcome.ASK, List.of(), why);
    }

    /** Whether a deny applies or may apply, so that nothing but the owner can allow the request. */
    public boolean mayBeDenied() {
        return outcome != Outcome.ALLOW && !entries.isEmpty();
    }

    @Override
    public List<StandingRule> rules() {
        return List.copyOf(entries);
    }

    @Override
    public String toJson() {
        return Json.write(Json.object()
                .put("outcome", Json.name(outcome))
                .put("explanation", explanation)
                .set("rules", Json.array(entries, RuleEntry::tree)));
    }
}
