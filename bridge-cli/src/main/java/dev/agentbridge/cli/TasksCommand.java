package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.util.List;

/** Lists the tasks. */
final class TasksCommand extends BridgeCommand {

    TasksCommand() {
        super("List all tasks, newest first.", "agent-bridge tasks --json");
    }

    @Override
    ExitCode execute() {
        List<Task> tasks = bridge().tasks().list();
        if (json.get()) {
            // The table leaves a request's text out, so only the JSON counts as having shown it.
            bridge().approvals().markShown(tasks);
        }
        return print(tasks, () -> {
            Table table = new Table("ID", "STATUS", "AGENT", "AGE", "APPROVAL", "CHANGES", "TITLE");
            tasks.forEach(task -> table.add(
                    Commands.shortId(task.id()),
                    TaskText.state(task),
                    task.agent(),
                    TaskText.age(task.createdAt()),
                    task.approval()
                            .map(approval -> TaskText.name(approval.state()))
                            .orElse("-"),
                    changes(task),
                    task.title()));
            return table.orElse("There are no tasks yet. Start one with: agent-bridge delegate \"...\"");
        });
    }

    private static String changes(Task task) {
        return task.appliedAt().isPresent()
                ? "applied"
                : task.discardedAt().isPresent()
                        ? "discarded"
                        : task.changes().isEmpty()
                                ? "-"
                                : Integer.toString(task.changes().size());
    }
}
