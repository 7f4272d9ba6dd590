package dev.agentbridge.internal.permission;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.permission.rules.RepositoryLayout;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.permission.rules.RuleSet;
import dev.agentbridge.internal.permission.rules.RuleSyntax;
import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Proposal;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.StandingRule;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores the rules and settings that the owner makes, and logs each change. Thread-safe. */
public record RuleKeeper(TaskRecords records, ConfigSource configs, DecisionGuard guard) {
    private static final String INIT = "init";

    /** The workspace is the {@linkplain RepositoryLayout#homeOf home} of a repository; with none, the rule holds everywhere. */
    public StandingRule add(Rule rule, Optional<Path> workspace) {
        guard.admitOwner(Decision.Action.REMEMBER);
        requireValid(rule);
        String source = "added by the owner";
        records.underLock(() -> configs.remembered()
                .add(workspace, List.of(rule), source, logging(Decision.Action.REMEMBER, List.of(rule), workspace)));
        return new RuleEntry(rule, workspace, true, source);
    }

    /** Removes a rule that was listed, and refuses one that is not remembered or is gone. */
    public void remove(StandingRule listed) {
        guard.admitOwner(Decision.Action.FORGET);
        if (!listed.isRemembered()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the rule \"" + listed.rule() + "\" comes from " + listed.source()
                            + ", which the bridge never rewrites; remove it there");
        }
        records.underLock(() -> {
            if (configs.allRules().stream().map(RuleEntry::toJson).noneMatch(listed.toJson()::equals)) {
                throw new BridgeException(
                        BridgeException.Code.ALREADY_DECIDED,
                        "the rule \"" + listed.rule() + "\" was removed or replaced already; list the rules again");
            }
            configs.remembered()
                    .remove(
                            listed.workspace(),
                            listed.rule(),
                            logging(Decision.Action.FORGET, List.of(listed.rule()), listed.workspace()));
        });
    }

    public void accept(Proposal proposal) {
        guard.admitOwner(Decision.Action.INIT);
        proposal.rules().forEach(RuleKeeper::requireValid);
        records.underLock(() -> {
            Path home = RepositoryLayout.homeOf(proposal.workspace());
            configs.remembered()
                    .store(home, proposal, INIT, logging(Decision.Action.INIT, proposal.rules(), Optional.of(home)));
        });
    }

    /** Gives what is remembered for a folder that is gone to a workspace or, with none, forgets it. */
    public void move(Path gone, Optional<Path> workspace) {
        Decision.Action action = workspace.isPresent() ? Decision.Action.REMEMBER : Decision.Action.FORGET;
        guard.admitOwner(action);
        records.underLock(() -> {
            List<Rule> rules = configs.allRules().stream()
                    .filter(entry -> entry.isRemembered() && entry.workspace().equals(Optional.of(gone)))
                    .map(RuleEntry::rule)
                    .toList();
            DecisionRecord line = line(action, null, rules, workspace)
                    .noting("the settings of " + gone
                            + workspace.map(path -> ", in " + path).orElse(""));
            configs.remembered().move(gone, workspace, records.commitOfChange(List.of(), List.of(line)));
        });
    }

    /** The rules that say exactly what these options do, or an exception that names each one for which there is none. */
    public List<Rule> rulesFor(TaskRecord task, List<GrantOption> given) {
        RuleSet standing = configs.currentFor(task.request().workspace()).rules();
        List<Rule> rules = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        for (GrantOption option : given) {
            List<Rule> exact = option.isWide()
                    ? List.of()
                    : RuleSyntax.exactly(List.of(withWholePath(option.grant(), task)), task.place());
            List<Grant> needs = List.of(option.grant());
            if (standing.judge(needs, needs, List.of(), task.place()).mayBeDenied()) {
                problems.add("the grant " + SafeText.wordToPaste(option.grant().toString())
                        + " cannot be remembered, since a rule may deny it; approve it for this run only");
            }
            rules.addAll(exact);
            if (exact.isEmpty()) {
                problems.add("the grant " + SafeText.wordToPaste(option.grant().toString())
                        + " cannot be remembered, since " + whyNot(option) + "; approve it for this run only");
            }
        }
        if (!problems.isEmpty()) {
            throw new BridgeException(BridgeException.Code.GRANT_REFUSED, problems);
        }
        return rules.stream().distinct().toList();
    }

    /** Stores a decision about a task, the records that it changes and any rules for the task's repository, all or nothing. The caller holds the store's lock. */
    public void commit(TaskRecord task, List<TaskRecord> changed, DecisionRecord decision, List<Rule> rules) {
        if (rules.isEmpty()) {
            records.commit(changed, decision);
            return;
        }
        rules.forEach(RuleKeeper::requireValid);
        Optional<Path> home = Optional.of(RepositoryLayout.homeOf(task.request().workspace()));
        List<DecisionRecord> lines = List.of(decision, line(Decision.Action.REMEMBER, task.id(), rules, home));
        configs.remembered().add(home, rules, RuleEntry.FROM_TASK + task.id(), records.commitOfChange(changed, lines));
    }

    private Consumer<String> logging(Decision.Action action, List<Rule> rules, Optional<Path> workspace) {
        return records.commitOfChange(List.of(), List.of(line(action, null, rules, workspace)));
    }

    private DecisionRecord line(
            Decision.Action action, @Nullable String taskId, List<Rule> rules, Optional<Path> workspace) {
        return records.decision(action, taskId)
                .naming(rules, configs.latestValid().masker())
                .noting(workspace.map(path -> "in " + path).orElse("everywhere"));
    }

    /** A grant may name a file from the top of the repository or from the agent's directory, and its refusal says which. */
    private static Grant withWholePath(Grant grant, TaskRecord task) {
        return task.work().refusals().stream()
                .filter(refusal -> grant.kind().equals(Grant.EDIT)
                        && refusal.action().equals(Refusal.EDIT)
                        && (refusal.resources().isEmpty() || refusal.resources().contains(grant.value()))
                        && refusal.target().endsWith("/" + grant.value()))
                .findFirst()
                .map(refusal -> Grant.edit(refusal.target()))
                .orElse(grant);
    }

    private static String whyNot(GrantOption option) {
        if (option.isWide()) {
            return "it is wide: it opens far more than what was refused";
        }
        if (option.grant().kind().equals(Grant.DIR)) {
            return "standing access to a directory belongs in sandbox.write or a profile's writable_dirs";
        }
        return RuleSyntax.KINDS.contains(option.grant().kind())
                ? "no rule could allow just that in a later task"
                : "rules have no kind " + option.grant().kind();
    }

    private static void requireValid(Rule rule) {
        RuleSyntax.problem(rule).ifPresent(problem -> {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the rule " + SafeText.wordToPaste(rule.pattern().toString()) + " " + problem);
        });
    }
}
