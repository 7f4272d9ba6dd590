package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Change;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Drops a task's changes. */
final class DiscardCommand extends BridgeCommand {

    private final Supplier<List<String>> ids = taskIds();
    private final Supplier<Boolean> yes = yesFlag();

    DiscardCommand() {
        super("Destroy a task's worktree and changes.", "agent-bridge discard 4f2a --yes");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        Batch batch = batchOf(ids.get(), Optional.empty());
        return print(batch.joined(batch.run(this::ask)));
    }

    private Batch.Starting ask(String id) {
        Task task = bridge().tasks().get(id);
        if (task.status().isFinished() && task.appliedAt().isEmpty() && !yes.get()) {
            confirmLoss(task);
        }
        return () -> {
            Report report = discard(task);
            return () -> report;
        };
    }

    private Report discard(Task task) {
        Task now = bridge().changes().discard(task.id());
        warnOfNew(task, now);
        String name = Commands.shortId(task.id());
        return Report.done(
                now,
                () -> now.discardedAt().isPresent()
                        ? "Discarded task " + name
                                + (now.appliedPaths().isEmpty() ? "." : ". The part that you applied stays.")
                        : "Task " + name + " was applied, so nothing was discarded. Undo its changes with git.");
    }

    private void confirmLoss(Task task) {
        List<String> lost =
                new ArrayList<>(task.changes().stream().map(Change::path).toList());
        if (lost.isEmpty() && task.hasUnappliedWork()) {
            lost.addAll(task.warnings());
        }
        laterEditsWarning(task.id()).ifPresent(lost::add);
        if (task.discardedAt().isEmpty() && (task.hasUnappliedWork() || !lost.isEmpty())) {
            confirm(
                    false,
                    lost.stream()
                            .map(line -> "  " + SafeText.line(line))
                            .collect(joining("\n", SafeText.line(task.title()) + "\n", "")),
                    "Destroy these unapplied changes?");
        }
    }
}
