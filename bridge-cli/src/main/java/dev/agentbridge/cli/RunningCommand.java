package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What {@code delegate} and {@code approve} share: running a task to its end, asking on the way, and applying it. */
abstract class RunningCommand extends BridgeCommand {

    final Supplier<Optional<Duration>> waitForApproval = syntax.option(
            "--wait-for-approval",
            "TIME",
            Duration.class,
            "Hold each of the agent's requests this long for an answer.");
    final Supplier<Boolean> apply =
            syntax.flag("--apply", "Apply the changes if every check passes and no certain refusal is pending.");
    private final Supplier<Boolean> failOnSuspected =
            syntax.flag("--fail-on-suspected", "Exit with 3 for a suspected refusal too.");
    private final Supplier<Boolean> events =
            syntax.flag("--events", "Print JSON lines as the task runs; the last holds the task.");

    RunningCommand(String description, String example) {
        super(description, example);
        syntax.continueAtTop();
    }

    @Override
    final void configure(AgentBridge.Builder builder) {
        if (terminal().isInteractive()) {
            builder.approvalHandler(new LivePrompt(terminal(), this::text, () -> bridge().approvals()));
        }
    }

    /** Starts a task. Where it runs beside others, each line of its progress names it. */
    final Batch.Ending start(Function<Consumer<TaskEvent>, TaskHandle> submit, boolean besideOthers) {
        if (events.get()) {
            TaskHandle handle = submit.apply(new EventLines(terminal()));
            return () -> finish(handle.await());
        }
        ProgressView progress = new ProgressView(terminal(), text().commands, besideOthers);
        try {
            TaskHandle handle = submit.apply(progress);
            return () -> {
                Task task;
                try (progress) {
                    task = handle.await();
                }
                return finish(task);
            };
        } catch (RuntimeException e) {
            progress.close();
            throw e;
        }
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

    private Report finish(Task task) {
        ExitCode code = ExitCode.of(task, failOnSuspected.get());
        return apply.get() && code == ExitCode.DONE && !task.changes().isEmpty() && !cli().isInterrupted()
                ? applied(task)
                : new Report(task::toJson, () -> text().details(task), code);
    }

    private Report applied(Task ended) {
        ApplyResult result;
        try {
            result = bridge().changes().apply(ended.id());
        } catch (BridgeException e) {
            terminal().note("agent-bridge: " + TaskText.message(e.getMessage()));
            // The task is reported all the same, since nothing else tells a script its id.
            return new Report(
                    () -> ApplyCommand.document(ended, e), () -> text().details(ended), ExitCode.of(e.code()));
        }
        Task task = bridge().tasks().get(ended.id());
        return new Report(
                () -> ApplyCommand.document(task, result, false, text().commands),
                () -> text().details(task)
                        + (result instanceof ApplyResult.Refused refused
                                ? "\n\n" + text().obstacles(task, refused)
                                : ""),
                result.passed() ? ExitCode.DONE : ExitCode.REFUSED);
    }
}
