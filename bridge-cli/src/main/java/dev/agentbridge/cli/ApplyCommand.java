package dev.agentbridge.cli;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes a task's changes. */
@Command(
        description = "Apply a task's changes to the checkout: all of them, or none.",
        footer = {"  agent-bridge apply 4f2a --branch fix-pager"})
final class ApplyCommand extends BridgeCommand {

    @Parameters(paramLabel = "ID", description = ID)
    String id = "";

    @Option(names = "--check", description = "Only report whether it would work.")
    boolean check;

    @Option(
            names = "--branch",
            paramLabel = "NAME",
            description = "Commit to this new branch, and leave the checkout alone.")
    @Nullable
    String branch;

    @Option(
            names = "--verify",
            paramLabel = "COMMAND",
            description = "Verify with this command now. It is how an imported task's command is agreed to.")
    @Nullable
    String verify;

    @Override
    ExitCode execute() {
        Task before = bridge().tasks().get(id);
        ApplyOptions target = branch == null ? ApplyOptions.toCheckout() : ApplyOptions.toBranch(branch);
        ApplyOptions options = Optional.ofNullable(verify)
                .or(() -> agreedVerify(before, terminal()))
                .map(target::verifying)
                .orElse(target);
        ApplyResult result = check
                ? bridge().changes().check(before.id(), options)
                : bridge().changes().apply(before.id(), options);
        Task task = bridge().tasks().get(before.id());
        String where = branch == null
                ? SafeText.line(task.request().workspace().toString()) + ", uncommitted"
                : "the new branch " + SafeText.line(branch);
        print(
                () -> document(task, result, check),
                () -> result instanceof ApplyResult.Refused refused
                        ? text().obstacles(refused)
                        : (check ? "Would apply " : "Applied ") + task.changes().size()
                                + (task.changes().size() == 1 ? " file to " : " files to ") + where + ".");
        return result instanceof ApplyResult.Refused ? ExitCode.REFUSED : ExitCode.DONE;
    }

    /** An imported verify command, if the owner is there to see it and says yes. */
    static Optional<String> agreedVerify(Task task, Terminal terminal) {
        return task.untrustedVerify()
                .filter(command -> terminal.isInteractive()
                        && terminal.confirm("The imported file asks to run this, with no sandbox:\n"
                                + TaskText.quoted(SafeText.lines(command)) + "\nRun it?"));
    }

    static String document(Task task, ApplyResult result, boolean check) {
        List<Obstacle> obstacles = result instanceof ApplyResult.Refused refused ? refused.obstacles() : List.of();
        JsonText outcome = new JsonText()
                .text("outcome", !obstacles.isEmpty() ? "refused" : check ? "would_apply" : "applied")
                .raw(
                        "obstacles",
                        JsonText.array(obstacles.stream()
                                .map(obstacle -> new JsonText()
                                        .name("kind", obstacle.kind())
                                        .text("message", obstacle.message())
                                        .texts("paths", obstacle.paths()))));
        return JsonText.extending(task.toJson()).raw("apply", outcome).toString();
    }
}
