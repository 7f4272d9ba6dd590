package dev.agentbridge.cli;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Takes a task's changes. */
final class ApplyCommand extends BridgeCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<Boolean> check = syntax.flag("--check", "Only report whether it would work.");
    private final Supplier<Optional<String>> branch =
            syntax.option("--branch", "NAME", "Commit to this new branch, and leave the checkout alone.");
    private final Supplier<Optional<String>> verify = syntax.option(
            "--verify", "COMMAND", "Verify with this command now. It is how an imported task's command is agreed to.");

    ApplyCommand() {
        super(
                "Apply a task's changes to the checkout: all of them, or none.",
                "agent-bridge apply 4f2a --branch fix-pager");
    }

    @Override
    ExitCode execute() {
        Task before = bridge().tasks().get(id.get());
        ApplyOptions target = branch.get().map(ApplyOptions::toBranch).orElseGet(ApplyOptions::toCheckout);
        ApplyOptions options = verify.get()
                .or(() -> agreedVerify(before, terminal()))
                .map(target::verifying)
                .orElse(target);
        if (check.get()) {
            warnOfLaterEdits(before.id());
        }
        ApplyResult result = check.get()
                ? bridge().changes().check(before.id(), options)
                : bridge().changes().apply(before.id(), options);
        Task task = bridge().tasks().get(before.id());
        warnOfNew(before, task);
        if (!check.get() && !result.passed()) {
            warnOfLaterEdits(task.id());
        }
        String where = SafeText.line(branch.get()
                .map(name -> "the new branch " + name)
                .orElse(task.request().workspace() + ", uncommitted"));
        print(
                () -> document(task, result, check.get()),
                () -> result instanceof ApplyResult.Refused refused
                        ? text().obstacles(refused)
                        : (check.get() ? "Would apply " : "Applied ")
                                + task.changes().size() + (task.changes().size() == 1 ? " file to " : " files to ")
                                + where + ".");
        return result.passed() ? ExitCode.DONE : ExitCode.REFUSED;
    }

    /** An imported verify command, if the owner is there to see it and says yes. */
    static Optional<String> agreedVerify(Task task, Terminal terminal) {
        return task.untrustedVerify()
                .filter(command -> terminal.isInteractive()
                        && terminal.confirm("The imported file asks to run this, with no sandbox:\n"
                                + TaskText.quoted(SafeText.lines(command)) + "\nRun it?"));
    }

    static String document(Task task, BridgeException failure) {
        JsonObject outcome = new JsonObject()
                .text("outcome", "failed")
                .texts("obstacles", List.of())
                .error(TaskText.name(failure.code()), failure.getMessage());
        return JsonObject.extending(task.toJson()).document("apply", outcome).toString();
    }

    static String document(Task task, ApplyResult result, boolean check) {
        List<Obstacle> obstacles = result instanceof ApplyResult.Refused refused ? refused.obstacles() : List.of();
        JsonObject outcome = new JsonObject()
                .text("outcome", !obstacles.isEmpty() ? "refused" : check ? "would_apply" : "applied")
                .document(
                        "obstacles",
                        JsonObject.array(obstacles.stream()
                                .map(obstacle -> new JsonObject()
                                        .name("kind", obstacle.kind())
                                        .text("message", Hints.addTo(obstacle.message()))
                                        .texts("paths", obstacle.paths()))));
        return JsonObject.extending(task.toJson()).document("apply", outcome).toString();
    }
}
