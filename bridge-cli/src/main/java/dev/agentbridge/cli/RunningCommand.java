package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What {@code delegate} and {@code approve} share: starting a task, and either following it or leaving it to a process of its own. */
abstract class RunningCommand extends FollowingCommand {
    final Supplier<Optional<Duration>> waitForApproval = syntax.option(
            "--wait-for-approval",
            "TIME",
            Duration.class,
            "When the agent asks for permission, keep it waiting this long for your answer. Without this it is refused at once.");
    private final Supplier<Boolean> detach =
            syntax.flag("--detach", "Print the task once it is stored, and let it run on in a process of its own.");

    RunningCommand(String description, String example) {
        super(description, example);
        syntax.continueAtTop();
    }

    @Override
    final void configure(AgentBridge.Builder builder) {
        super.configure(builder);
        if (detach.get() && (apply.get() || events.get())) {
            throw Stop.usage(
                    "--detach returns before the task ends; give --apply or --events to \"agent-bridge watch\" instead");
        }
        if (detach.get()) {
            builder.workerCommand(WorkerCommand.words(configFile()));
        } else {
            askOnTerminal(builder);
        }
    }

    /** Starts a task, with a listener unless it is detached. Where it runs beside others, each line of its progress names it. */
    final Batch.Ending start(
            Supplier<TaskHandle> submitAlone, Function<Consumer<TaskEvent>, TaskHandle> submit, boolean besideOthers) {
        if (detach.get()) {
            Task task = bridge().tasks().get(submitAlone.get().id());
            return () -> Report.done(task, () -> text().details(task));
        }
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
}
