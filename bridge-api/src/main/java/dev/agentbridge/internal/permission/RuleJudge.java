package dev.agentbridge.internal.permission;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.permission.rules.RuleJudgement;
import dev.agentbridge.internal.permission.rules.RuleSet;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.RuleVerdict;
import java.util.List;
import java.util.Optional;

/** Applies the rules of a task's workspace, as they are at that moment, to one of its requests. Thread-safe. */
public record RuleJudge(TaskRecords records, ConfigSource configs) {

    public RuleJudgement judge(TaskRecord task, Refusal call, List<Grant> needs) {
        return configs.latestValidFor(task.request().workspace())
                .rules()
                .judge(needs, RuleSet.subjects(call, needs), task.rerun().grants(), task.place());
    }

    /** Logs that rules have answered a call, and returns the refusal that remains if they denied it. */
    public Optional<Refusal> record(TaskRecord task, Refusal call, RuleJudgement verdict) {
        OutputSanitizer sanitizer = OutputSanitizer.of(configs.latestValid());
        boolean allowed = verdict.outcome() == RuleVerdict.Outcome.ALLOW;
        Refusal masked = sanitizer.refusal(call);
        records.commit(
                List.of(),
                records.decision(allowed ? Decision.Action.ALLOW : Decision.Action.DECLINE, task.id())
                        .madeBy(Decision.By.RULE)
                        .naming(verdict.entries().stream().map(RuleEntry::rule).toList(), sanitizer.masker())
                        .noting(masked.toString()));
        return allowed
                ? Optional.empty()
                : Optional.of(
                        masked.withReason(Refusal.Reason.DENIED_BY_RULE).withNeed(Refusal.STANDING_RULE, List.of()));
    }
}
