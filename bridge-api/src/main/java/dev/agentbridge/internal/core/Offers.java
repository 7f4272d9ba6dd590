package dev.agentbridge.internal.core;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.agent.AgentRun;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.store.ImportedOptions;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Decides whether a finished task waits for the owner, and with which options. */
final class Offers {
    private final Host host;
    private final Workspaces workspaces;

    Offers(Host host, Workspaces workspaces) {
        this.host = host;
        this.workspaces = workspaces;
    }

    void queue(TaskRecord task, Consumer<String> warnings, Patience patience) {
        // A declined command stays answered when the agent tries it again. An edit of the same file may be another
        // edit.
        Set<List<String>> declined = task.refusals.stream()
                .filter(refusal -> refusal.reason() == Refusal.Reason.DECLINED)
                .map(refusal -> List.of(refusal.action(), refusal.target()))
                .collect(toSet());
        List<Refusal> open = task.refusals.stream()
                .filter(refusal -> refusal.reason() != Refusal.Reason.DECLINED
                        && !(refusal.action().equals(Refusal.COMMAND)
                                && declined.contains(List.of(refusal.action(), refusal.target()))))
                .toList();
        if (open.isEmpty()) {
            task.approval = declined.isEmpty() ? null : Approval.State.DISMISSED;
            return;
        }
        task.approval = Approval.State.PENDING;
        try {
            task.options = options(task, open, warnings, patience);
        } catch (RuntimeException e) {
            warnings.accept("no grant can be offered: " + e.getMessage());
        }
    }

    /** Has a re-run that never got to use its grant wait as its predecessor did. */
    void queueAgain(TaskRecord rerun, TaskRecord approved) {
        rerun.approval = Approval.State.PENDING;
        rerun.refusals = Stream.concat(approved.refusals.stream(), rerun.refusals.stream())
                .distinct()
                .limit(host.config().latestValid().limits().refusals())
                .toList();
        rerun.options = distinct(Stream.concat(
                ImportedOptions.screened(approved, approved.options).stream()
                        .map(option -> moved(option, approved, rerun)),
                rerun.options.stream()));
    }

    /** Agents put their worktree's path into commands, and a re-run has another worktree. */
    static Grant moved(Grant grant, TaskRecord from, TaskRecord to) {
        return new Grant(grant.kind(), moved(grant.value(), from, to));
    }

    static GrantOption moved(GrantOption option, TaskRecord from, TaskRecord to) {
        return GrantOption.of(moved(option.grant(), from, to), moved(option.exposes(), from, to))
                .withWide(option.isWide())
                .withSuggested(option.isSuggested());
    }

    static List<GrantOption> distinct(Stream<GrantOption> options) {
        Map<Grant, GrantOption> byGrant = new LinkedHashMap<>();
        options.forEach(option -> byGrant.putIfAbsent(option.grant(), option));
        return List.copyOf(byGrant.values());
    }

    private static String moved(String text, TaskRecord from, TaskRecord to) {
        return from.worktree == null || to.worktree == null ? text : text.replace(from.worktree, to.worktree);
    }

    private List<GrantOption> options(
            TaskRecord task, List<Refusal> open, Consumer<String> warnings, Patience patience) {
        Config config = host.config().latestValid();
        Agent agent = host.agentOf(task, patience);
        GrantRules rules = new GrantRules(host, workspaces, agent, task, patience);
        AgentRun run = new AgentRun(agent, task, directoryOf(task), config.limits(), warnings);
        List<GrantOption> offered = ImportedOptions.screened(
                        task, agent.adapter().offer(run, open))
                .stream()
                .filter(option -> option.needsDirectory()
                        || rules.problems(option.grant()).isEmpty())
                .filter(option -> config.masker().showsExactly(option.grant().value()))
                .toList();
        Set<Grant> useless = offered.stream()
                .map(GrantOption::grant)
                .filter(task.grants::contains)
                .collect(toSet());
        useless.forEach(grant -> warnings.accept(
                "the grant " + grant + " did not help: the same action was refused again, most likely by a rule in "
                        + task.agent + "'s own settings"));

        List<String> kinds = agent.adapter().describe().grantKinds();
        // A run has one level, so a higher one takes the place of the one that was not enough.
        boolean higherLevel =
                offered.stream().anyMatch(option -> option.grant().kind().equals(Grant.LEVEL));
        Stream<GrantOption> again = task.grantedSoFar.stream()
                .filter(option -> !(higherLevel && option.grant().kind().equals(Grant.LEVEL)))
                .map(option -> option.withSuggested(true));
        return distinct(Stream.concat(again, offered.stream())).stream()
                .filter(option -> !useless.contains(option.grant()))
                .sorted(comparing(GrantOption::isWide)
                        .thenComparing(option -> kinds.indexOf(option.grant().kind()))
                        .thenComparing(GrantOption::needsDirectory))
                .toList();
    }

    private static Path directoryOf(TaskRecord task) {
        return task.directory != null && Files.isDirectory(Path.of(task.directory))
                ? Path.of(task.directory)
                : task.request.workspace();
    }
}
