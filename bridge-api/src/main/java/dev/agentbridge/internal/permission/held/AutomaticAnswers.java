package dev.agentbridge.internal.permission.held;

import dev.agentbridge.internal.permission.RuleJudge;
import dev.agentbridge.internal.permission.rules.RuleJudgement;
import dev.agentbridge.internal.permission.rules.RuleSyntax;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.RuleVerdict;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentChannel;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Answers one running task's requests without the owner: from the rules, and from what was allowed for the run. Only the task's own thread uses it. */
public final class AutomaticAnswers {
    /** An answer, and the refusal that it leaves on the task. */
    record Given(AgentChannel.Answer answer, TaskEvent.Answered.By by, Optional<Refusal> refusal) {}

    public static final AgentChannel.Answer YES = new AgentChannel.Answer(true, Optional.empty());
    static final AgentChannel.Answer NO = new AgentChannel.Answer(false, Optional.empty());

    private final HoldingTask task;
    private final RuleJudge rules;
    private final Set<List<Grant>> allowedForRun = new HashSet<>();
    private Predicate<Grant> isWithinLimits = need -> need.kind().equals(Grant.HOST);

    public AutomaticAnswers(HoldingTask task, RuleJudge rules) {
        this.task = task;
        this.rules = rules;
    }

    /** A refusal with the words that let the model take another way, where its prompt would have it stop. */
    static AgentChannel.Answer refusing(Refusal call, String reason) {
        return new AgentChannel.Answer(
                false,
                Optional.of(
                        "The owner refused this call: " + call + "\n" + reason
                                + "\nDo not try it again in other words. If the task can be done without it, go on; otherwise stop and report."));
    }

    /** Sets what an allow may open to the agent that is about to start. */
    public void limitTo(Predicate<Grant> isWithinLimits) {
        this.isWithinLimits = isWithinLimits;
    }

    void allowForRun(List<Grant> needs) {
        allowedForRun.add(needs);
    }

    /** Empty if the owner has to decide. */
    Optional<Given> answer(Refusal call, List<Grant> needs, GrantOption option) {
        RuleJudgement verdict = rules.judge(task.record(), call, needs);
        if (verdict.outcome() == RuleVerdict.Outcome.DENY) {
            Rule rule = verdict.entries().get(0).rule();
            String reason = "Their rule \"" + rule + "\" forbids it."
                    + rule.reason().map(text -> " Their reason: " + text).orElse("");
            return Optional.of(new Given(
                    refusing(call, task.sanitizer().message(reason)),
                    TaskEvent.Answered.By.RULE,
                    rules.record(task.record(), call, verdict)));
        }
        // A wide request, such as one to leave codex's sandbox, opens more than its words say.
        if (option.isWide() && needs.stream().anyMatch(need -> need.kind().equals(Grant.COMMAND))) {
            return Optional.empty();
        }
        if (verdict.outcome() == RuleVerdict.Outcome.ALLOW && needs.stream().allMatch(isWithinLimits)) {
            return Optional.of(new Given(YES, TaskEvent.Answered.By.RULE, rules.record(task.record(), call, verdict)));
        }
        return allowedForRun.contains(needs)
                ? Optional.of(new Given(YES, TaskEvent.Answered.By.OWNER, Optional.empty()))
                : Optional.empty();
    }

    /** The rules that would allow these needs from now on. There are none if they could not have that effect. */
    List<Rule> rulesFor(Refusal call, List<Grant> needs) {
        // A tool that no MCP server provides may run any command, which is too wide to remember.
        List<Rule> exact = RuleSyntax.exactly(needs, task.record().place());
        boolean narrow = exact.stream()
                .map(Rule::pattern)
                .noneMatch(pattern ->
                        pattern.kind().equals(Grant.TOOL) && !pattern.value().contains("/"));
        return !exact.isEmpty()
                        && narrow
                        && needs.stream().allMatch(isWithinLimits)
                        && !rules.judge(task.record(), call, needs).mayBeDenied()
                ? exact
                : List.of();
    }
}
