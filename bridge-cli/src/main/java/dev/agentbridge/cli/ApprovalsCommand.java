package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Task;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists what waits for the owner. */
final class ApprovalsCommand extends BridgeCommand {

    private final Supplier<Boolean> all = syntax.flag("--all", "Include what has been decided.");

    ApprovalsCommand() {
        super(
                "List what waits for a decision, with the options and the command to paste.",
                "agent-bridge approvals --all");
    }

    @Override
    ExitCode execute() {
        List<Task> tasks =
                all.get() ? bridge().approvals().all() : bridge().approvals().pending();
        bridge().approvals().markShown(tasks);
        return print(tasks, () -> tasks.isEmpty() ? "Nothing is waiting for a decision." : listing(tasks));
    }

    /** A task whose changes are in the checkout already rarely needs a re-run, so those come last. */
    private String listing(List<Task> tasks) {
        List<Task> applied =
                tasks.stream().filter(task -> task.appliedAt().isPresent()).toList();
        return Stream.of(
                        groups(tasks.stream().filter(task -> task.appliedAt().isEmpty())),
                        Stream.of(Style.BOLD.on(terminal(), "Applied already:")).filter(heading -> !applied.isEmpty()),
                        groups(applied.stream()))
                .flatMap(parts -> parts)
                .collect(joining("\n\n"));
    }

    private Stream<String> groups(Stream<Task> tasks) {
        return tasks
                .filter(task -> task.approval().isPresent())
                .collect(Collectors.groupingBy(ApprovalsCommand::question, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(text()::group);
    }

    /** What the owner is asked. Tasks share that only if one answer fits them all. */
    private static List<Object> question(Task task) {
        Approval approval = task.approval().orElseThrow();
        return approval.state() != Approval.State.PENDING || task.isImported()
                ? List.of(task.id())
                : List.of(
                        Set.copyOf(task.refusals()),
                        approval.options().stream().map(GrantOption::grant).collect(toSet()),
                        Set.copyOf(approval.suggestedGrants()),
                        task.discardedAt().isPresent());
    }
}
