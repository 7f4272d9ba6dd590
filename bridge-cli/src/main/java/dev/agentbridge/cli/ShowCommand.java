package dev.agentbridge.cli;

import dev.agentbridge.TaskManager;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.LoggedEvent;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskReport;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Shows one task. */
final class ShowCommand extends BridgeCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<Boolean> log = syntax.flag("--log", "Add what the agent printed, masked.");
    private final Supplier<Boolean> markdown =
            syntax.flag("--markdown", "Print a summary for a job page or a pull request.");

    ShowCommand() {
        super("Show one task.", "agent-bridge show 4f2a --markdown >> \"$GITHUB_STEP_SUMMARY\"");
    }

    @Override
    ExitCode execute() {
        if (markdown.get() && (json.get() || log.get())) {
            throw Stop.usage("--markdown goes with neither --json nor --log; drop one");
        }
        Task task = bridge().tasks().get(id.get());
        if (!markdown.get()) {
            bridge().approvals().markShown(List.of(task));
        }
        Optional<LoggedEvent> activity =
                task.status().isFinished() ? Optional.empty() : bridge().tasks().activity(task.id());
        Supplier<JsonObject> document = () -> JsonObject.extending(task.toJson())
                .text("activity", task.status().isFinished() ? null : EventText.activity(task, activity));
        if (!log.get()) {
            return print(
                    task.status().isFinished() ? task::toJson : document,
                    () -> markdown.get()
                            ? TaskReport.markdown(task, diffOrNone(task))
                            : text().details(task, activity));
        }
        String stdout = bridge().tasks().log(task.id(), TaskManager.Log.STDOUT);
        String stderr = bridge().tasks().log(task.id(), TaskManager.Log.STDERR);
        return print(
                () -> document.get()
                        .document("log", new JsonObject().text("stdout", stdout).text("stderr", stderr)),
                () -> text().details(task, activity) + "\n\nstdout:\n" + TaskText.quoted(SafeText.prose(stdout))
                        + "\n\nstderr:\n" + TaskText.quoted(SafeText.prose(stderr)));
    }

    private List<FileDiff> diffOrNone(Task task) {
        if (!task.status().isFinished()
                || task.changes().isEmpty()
                || task.discardedAt().isPresent()) {
            return List.of();
        }
        try {
            return bridge().changes().diff(task.id());
        } catch (BridgeException e) {
            warn("the lines were not counted: " + e.getMessage());
            return List.of();
        }
    }
}
