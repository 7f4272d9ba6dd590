package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.Verdict;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** What the commands share that follow tasks to their end: the events, the exit code, and applying the result. */
abstract class FollowingCommand extends BridgeCommand {
    final Supplier<Boolean> apply = syntax.flag(
            "--apply",
            "Apply the changes if every check passes and no refusal waits for you, other than a suspected one.");
    private final Supplier<Boolean> commit =
            syntax.flag("--commit", "With --apply, commit the changes. Your hooks run in the task's sandbox.");
    private final Supplier<Boolean> noHooks = syntax.flag("--no-hooks", "With --commit, skip your commit hooks.");
    private final Supplier<Boolean> failOnSuspected = failOnSuspectedFlag(syntax);
    final Supplier<Boolean> events =
            syntax.flag("--events", "Print JSON lines as the task runs; the last holds the task.");

    FollowingCommand(String description, String example) {
        super(description, example);
        syntax.continueAtTop();
    }

    static Supplier<Boolean> failOnSuspectedFlag(Syntax syntax) {
        return syntax.flag(
                "--fail-on-suspected", "Exit with 3 even if a refusal is only suspected, from what a command printed.");
    }

    @Override
    void configure(AgentBridge.Builder builder) {
        if (commit.get() && !apply.get()) {
            throw Stop.usage("--commit commits what is applied; add --apply");
        }
        ApplyCommand.requireCommitFor(noHooks.get(), commit.get());
    }

    /** Prints the reports of tasks that ran, or the one that stands for them all. */
    final ExitCode report(List<Report> each, Report joined) {
        if (!events.get()) {
            return print(joined);
        }
        each.forEach(report -> terminal()
                .print(JsonObject.inert(EventLines.line("result")
                        .document("task", report.document().get())
                        .toString())));
        return joined.exitCode();
    }

    final Report finish(Task task) {
        ExitCode code = ExitCode.of(task, failOnSuspected.get());
        boolean toApply =
                apply.get() && task.appliedAt().isEmpty() && !task.changes().isEmpty();
        if (toApply && code == ExitCode.DONE && !cli().isInterrupted()) {
            return ApplyStep.run(
                    this,
                    task,
                    commit.get()
                            ? ApplyOptions.asCommit()
                                    .withHooks(
                                            noHooks.get() ? ApplyOptions.Hooks.SKIPPED : ApplyOptions.Hooks.SANDBOXED)
                            : ApplyOptions.toCheckout());
        }
        String why = code == ExitCode.NEEDS_APPROVAL
                ? "a refusal waits for your decision"
                : task.verdict().equals(Optional.of(Verdict.NEEDS_REVIEW))
                        ? "a concern waits for your review"
                        : "the task did not end well";
        return new Report(
                task::toJson,
                () -> text().details(task) + (toApply ? "\n\nNothing was applied, since " + why + "." : ""),
                code);
    }
}
