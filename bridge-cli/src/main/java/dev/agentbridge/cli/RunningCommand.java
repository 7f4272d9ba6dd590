package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApprovalHandler;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What {@code delegate} and {@code approve} share: running a task to its end, asking on the way, and applying it. */
abstract class RunningCommand extends BridgeCommand {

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
            builder.approvalHandler(this::ask);
        }
    }

    final ExitCode runToEnd(Function<Consumer<TaskEvent>, TaskHandle> submit) throws InterruptedException {
        Task task;
        if (events.get()) {
            task = submit.apply(new EventLines(terminal())).await();
        } else {
            try (ProgressView progress = new ProgressView(terminal(), text().commands)) {
                task = submit.apply(progress).await();
            }
        }
        ExitCode code = ExitCode.of(task, failOnSuspected.get());
        if (apply.get() && code == ExitCode.DONE && !task.changes().isEmpty() && !cli().isInterrupted()) {
            return applyAndReport(task);
        }
        report(task, task::toJson, "");
        return code;
    }

    private ExitCode applyAndReport(Task ended) {
        ApplyResult result;
        try {
            result = bridge().changes().apply(ended.id());
        } catch (BridgeException e) {
            // The task is reported all the same, since nothing else tells a script its id.
            report(ended, () -> ApplyCommand.document(ended, e), "");
            terminal().note("agent-bridge: " + SafeText.line(e.getMessage()));
            return ExitCode.of(e.code());
        }
        Task task = bridge().tasks().get(ended.id());
        report(
                task,
                () -> ApplyCommand.document(task, result, false),
                result instanceof ApplyResult.Refused refused ? "\n\n" + text().obstacles(refused) : "");
        return result.passed() ? ExitCode.DONE : ExitCode.REFUSED;
    }

    private void report(Task task, Supplier<String> document, String afterDetails) {
        if (events.get()) {
            terminal()
                    .print(JsonObject.inert(EventLines.line("result")
                            .document("task", document.get())
                            .toString()));
        } else {
            print(document, () -> text().details(task) + afterDetails);
        }
    }

    private ApprovalHandler.Answer ask(Task task, HeldRequest request) throws InterruptedException {
        task.approval().ifPresent(approval -> terminal().note("\n" + text().card(task, approval)));
        try {
            while (true) {
                String answer = terminal().askUntilInterrupted("Allow this one call? [y/n] ");
                if (Terminal.isYes(answer) || answer.equalsIgnoreCase("n") || answer.equalsIgnoreCase("no")) {
                    return Terminal.isYes(answer) ? ApprovalHandler.Answer.ALLOW : ApprovalHandler.Answer.DECLINE;
                }
            }
        } catch (InterruptedException settled) {
            terminal().note("That request is no longer waiting.");
            throw settled;
        }
    }
}
