package dev.agentbridge.internal.run;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.agent.TaskRunContext;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.TaskEvent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Tells the owner where one run of an agent did not, or could not, follow their rules. Thread-safe. */
final class RuleWarnings {
    private static final int MOST_NAMED = 5;
    private static final int MOST_WATCHED = 100;

    private final TaskRunContext run;
    private final Map<Grant, Rule> reportedThoughDenied = new LinkedHashMap<>();

    RuleWarnings(TaskRunContext run) {
        this.run = run;
    }

    void beforeLaunch() {
        Stream<Rule> forAnotherShell = run.rules().stream()
                .filter(rule -> !rule.isDeny()
                        && rule.pattern().kind().equals(Grant.COMMAND)
                        && !run.agent().hasPosixShell());
        List<Rule> rules = run.rules().isEmpty()
                ? List.of()
                : Stream.concat(run.agent().adapter().rulesNotHonoured(run).stream(), forAnotherShell)
                        .distinct()
                        .toList();
        if (!rules.isEmpty()) {
            run.warn(run.profile().name() + " cannot honour these rules: "
                    + rules.stream()
                            .sorted(comparing(rule -> !rule.isDeny()))
                            .limit(MOST_NAMED)
                            .map(Rule::toString)
                            .collect(joining("; "))
                    + (rules.size() > MOST_NAMED ? "; and " + (rules.size() - MOST_NAMED) + " more" : ""));
        }
    }

    synchronized void observe(TaskEvent event) {
        Grant done = event instanceof TaskEvent.Command ran
                ? Grant.command(ran.command())
                : event instanceof TaskEvent.FileChange changed ? Grant.edit(changed.path()) : null;
        if (done != null && reportedThoughDenied.size() < MOST_WATCHED) {
            run.ruleDenying(done).ifPresent(rule -> reportedThoughDenied.put(done, rule));
        }
    }

    /** An agent announces a command before it asks, so only one that was never refused can have slipped past a deny. */
    synchronized void afterRun(List<Refusal> refusals, OutputSanitizer sanitizer) {
        Set<String> refused = refusals.stream().map(Refusal::target).collect(toSet());
        reportedThoughDenied.entrySet().stream()
                .filter(done -> !refused.contains(sanitizer
                        .refusal(Refusal.of(done.getKey().kind(), done.getKey().value()))
                        .target()))
                .limit(MOST_NAMED)
                .forEach(done -> run.warn("the rule \"" + done.getValue() + "\" was not honoured, since "
                        + run.profile().name() + " did not ask about " + done.getKey()));
    }
}
