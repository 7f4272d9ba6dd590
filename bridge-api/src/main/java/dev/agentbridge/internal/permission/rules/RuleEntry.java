package dev.agentbridge.internal.permission.rules;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.StandingRule;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A valid rule, with its origin. Immutable.
 *
 * @param base the workspace's counterpart in the worktree for which the rule was looked up
 */
public record RuleEntry(Rule rule, Optional<Path> workspace, boolean isRemembered, String source, Optional<Path> base)
        implements StandingRule {
    /** What the stored source of a rule that an approval made starts with. The task's id follows. */
    public static final String FROM_TASK = "remembered from task ";

    public RuleEntry(Rule rule, Optional<Path> workspace, boolean isRemembered, String source) {
        this(rule, workspace, isRemembered, source, workspace);
    }

    public RuleEntry at(Path counterpart) {
        return new RuleEntry(rule, workspace, isRemembered, source, Optional.of(counterpart));
    }

    @Override
    public Optional<String> rememberedFrom() {
        return isRemembered && source.startsWith(FROM_TASK)
                ? Optional.of(source.substring(FROM_TASK.length()))
                : Optional.empty();
    }
    /** The fields that the configuration has for a rule. */
    public static ObjectNode write(Rule rule) {
        ObjectNode json = Json.object()
                .put(rule.isDeny() ? "deny" : "allow", rule.pattern().toString());
        return rule.reason().map(reason -> json.put("reason", reason)).orElse(json);
    }

    @Override
    public String toJson() {
        return Json.write(tree());
    }

    ObjectNode tree() {
        return write(rule)
                .put("workspace", workspace.map(Path::toString).orElse(null))
                .put("remembered", isRemembered)
                .put("source", source);
    }
}
