package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.permission.RuleJudge;
import dev.agentbridge.internal.permission.rules.RuleJudgement;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.record.TaskWarnings;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.RuleVerdict;
import java.util.List;
import java.util.Optional;

/** Brings to the owner the hosts that setup or verify is refused after the task has ended, as during an apply. Thread-safe. */
public record LateRefusals(TaskRecords records, ConfigSource configs, TaskWarnings warnings) {

    public TaskCaller callerFor(TaskRecord ended, Patience patience) {
        return new TaskCaller(
                ended,
                warning -> warnings.add(ended.id(), warning),
                patience,
                new UnattendedSandboxQuestions(
                        host -> answerByRule(ended, host), refusals -> queue(ended.id(), refusals)));
    }

    private Optional<Refusal> answerByRule(TaskRecord task, String host) {
        RuleJudge rules = new RuleJudge(records, configs);
        Refusal call = SandboxRefusals.host(host);
        RuleJudgement verdict = rules.judge(task, call, List.of(Grant.host(host)));
        return verdict.outcome() == RuleVerdict.Outcome.ASK ? Optional.of(call) : rules.record(task, call, verdict);
    }

    private void queue(String taskId, List<Refusal> refusals) {
        OutputSanitizer sanitizer = OutputSanitizer.of(configs.latestValid());
        List<Refusal> hosts = refusals.stream()
                .filter(refusal -> refusal.reason() == Refusal.Reason.NEEDS_APPROVAL)
                .map(SandboxRefusals::inVerify)
                .map(sanitizer::refusal)
                .toList();
        if (hosts.isEmpty()) {
            return;
        }
        records.update(taskId, task -> {
            if (task.approval().state().isEmpty()) {
                sanitizer.recordRefusals(hosts).accept(task);
                task.approval()
                        .offer(SandboxRefusals.options(
                                task.work().refusals(), task.request().workspace()));
            } else {
                // A task is decided once, so only standing access can help it now.
                hosts.stream()
                        .filter(host -> !task.work().refusals().contains(host))
                        .limit(1)
                        .forEach(host -> task.warn("the sandbox refused the host " + host.target()
                                + " to a later verify; add a rule for it if it is needed"));
            }
        });
    }
}
