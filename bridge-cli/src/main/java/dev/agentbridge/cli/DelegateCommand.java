package dev.agentbridge.cli;

import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Runs a task to its end. */
final class DelegateCommand extends RunningCommand {
    private static final String MERGE_TASK =
            "Make the earlier changes work on the newer commit, and resolve any conflicts.";

    private final Supplier<Optional<String>> task = syntax.optionalParameter(
            "TASK", "What to do, or - to read it from stdin. Put -- before a task that starts with a dash.");
    private final Supplier<Optional<Path>> taskFile =
            syntax.option("--task-file", "FILE", Path.class, "Read the task from this UTF-8 file.");
    private final RequestFlags flags = new RequestFlags(this);
    private final Supplier<Optional<Isolation>> isolation =
            syntax.option("--isolation", "KIND", Isolation.class, "worktree (default), or none to work in place.");
    private final Supplier<Boolean> includeUncommitted =
            syntax.flag("--include-uncommitted", "Bring uncommitted edits along into the worktree.");
    private final Supplier<Optional<String>> from =
            syntax.option("--from", "ID", "Start from that task's changes. The agent is told what went before.");
    private final Supplier<Boolean> continuing =
            syntax.flag("--continue", "With --from, resume that task's conversation too.");
    private final Supplier<Optional<String>> onto = syntax.option(
            "--onto",
            "COMMIT",
            "With --from, merge the changes onto this commit, and have the agent resolve the conflicts. TASK is then optional.");

    private final Supplier<Optional<String>> key = syntax.option(
            "--key",
            "TEXT",
            "A name that makes the command safe to repeat. With the same key you get the same task, or one that goes on from it if it was cut short.");

    DelegateCommand() {
        super(
                "Hand a task to an agent, which works in a copy of your repository.",
                "agent-bridge delegate --owns src --verify 'mvn -q test' \"Fix the pager\"");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        if (apply.get() && isolation.get().equals(Optional.of(Isolation.NONE))) {
            throw Stop.usage(
                    "with --isolation none the changes are made in place, so there is nothing to apply; drop --apply");
        }
        TaskRequest.Builder request =
                flags.request(this::taskText).continuing(continuing.get()).includeUncommitted(includeUncommitted.get());
        isolation.get().ifPresent(request::isolation);
        from.get().ifPresent(request::from);
        onto.get().ifPresent(request::onto);
        key.get().ifPresent(request::key);
        waitForApproval.get().ifPresent(request::waitForApproval);
        Report report = start(
                        () -> bridge().tasks().submit(request.build()),
                        listener -> bridge().tasks().submit(request.build(), listener),
                        false)
                .await();
        return report(List.of(report), report);
    }

    private String taskText() {
        if (onto.get().isPresent() && task.get().isEmpty() && taskFile.get().isEmpty()) {
            return MERGE_TASK;
        }
        if (task.get().isPresent() == taskFile.get().isPresent()) {
            throw Stop.usage("give the task in exactly one way: as an argument, as - with stdin, or with --task-file");
        }
        return task.get()
                .map(text -> text.equals("-") ? TextFile.read(terminal().input(), "stdin", "the task") : text)
                .orElseGet(() -> TextFile.read(resolve(taskFile.get().orElseThrow()), "the task"));
    }
}
