package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Takes a task's changes. */
final class ApplyCommand extends BridgeCommand {

    private static final Map<Obstacle.Kind, Concern.Kind> CONCERNS =
            Map.of(Obstacle.Kind.CHECK_CONCERN, Concern.Kind.CHECK, Obstacle.Kind.SECRET_CONCERN, Concern.Kind.SECRET);

    private final Supplier<String> id = taskId();
    private final Supplier<List<String>> paths = syntax.furtherParameters(
            "PATH",
            "Only these files, directories or globs, relative to the task's workspace. The rest stays with the task.");
    private final Supplier<List<String>> excluded =
            syntax.repeatedOption("--exclude", "PATH", "Leave this file, directory or glob with the task. Repeatable.");
    private final Supplier<Boolean> check = syntax.flag("--check", "Only report whether it would work.");
    private final Supplier<Optional<String>> branch =
            syntax.option("--branch", "NAME", "Commit to this new branch, and leave the checkout alone.");
    private final Supplier<Boolean> commit =
            syntax.flag("--commit", "Commit exactly the applied paths on the current branch.");
    private final Supplier<List<String>> accept = syntax.repeatedOption(
            "--accept",
            "KIND",
            "Accept a concern of this kind, once you have read the changes: check or secret. Repeatable.");
    private final Supplier<Boolean> noHooks = syntax.flag("--no-hooks", "With --commit, skip your commit hooks.");
    private final Supplier<Optional<String>> message = syntax.option(
            "--message",
            "TEXT",
            "The commit message, for --commit or --branch. Default: the request, with trailers for the agent and the task.");
    private final Supplier<Optional<String>> verify = syntax.option(
            "--verify",
            "COMMAND",
            "Verify with this command now. An imported task's own command runs only if you repeat it here.");

    ApplyCommand() {
        super(
                "Bring a task's changes into your checkout, if they pass their checks.",
                "agent-bridge apply 4f2a --branch fix-pager");
    }

    @Override
    ExitCode execute() {
        Task before = bridge().tasks().get(id.get());
        ApplyOptions target = target();
        ApplyOptions options = verify.get()
                .or(() -> agreedVerify(before, terminal()))
                .map(target::verifying)
                .orElse(target);
        if (check.get()) {
            warnOfLaterEdits(before.id());
        }
        ApplyResult result = check.get()
                ? bridge().changes().check(before.id(), options)
                : applyAskingAboutConcerns(before.id(), options);
        Task task = bridge().tasks().get(before.id());
        warnOfNew(before, task);
        // Past a limit, the refusal has to be quick, and reading the worktree would not be.
        if (!check.get()
                && result instanceof ApplyResult.Refused refused
                && refused.obstacles().stream()
                        .noneMatch(obstacle -> obstacle.kind() == Obstacle.Kind.LIMIT
                                && obstacle.paths().isEmpty())) {
            warnOfLaterEdits(task.id());
        }
        print(
                () -> document(task, result, check.get(), text().commands),
                () -> result instanceof ApplyResult.Applied applied
                        ? summary(task, applied)
                        : text().obstacles(task, (ApplyResult.Refused) result));
        return result.passed() ? ExitCode.DONE : ExitCode.REFUSED;
    }

    /** On a terminal, the owner is shown each concern with its files' diff, and may accept it there. */
    private ApplyResult applyAskingAboutConcerns(String taskId, ApplyOptions options) {
        ApplyResult result = bridge().changes().apply(taskId, options);
        if (!(result instanceof ApplyResult.Refused refused)
                || !terminal().isInteractive()
                || !refused.obstacles().stream().allMatch(obstacle -> CONCERNS.containsKey(obstacle.kind()))) {
            return result;
        }
        Set<Concern.Kind> kinds = new HashSet<>(options.accepted());
        List<FileDiff> diff = bridge().changes().diff(taskId);
        for (Obstacle concern : refused.obstacles()) {
            String shown = diff.stream()
                    .filter(file -> concern.paths().contains(file.change().path()))
                    .map(file -> DiffCommand.hunks(file, terminal()))
                    .collect(joining("\n"));
            if (!terminal().confirm(shown + "\n\n" + SafeText.line(concern.message()) + ".\nAccept it?")) {
                return result;
            }
            kinds.add(CONCERNS.get(concern.kind()));
        }
        return bridge().changes().apply(taskId, options.accepting(kinds));
    }

    private ApplyOptions target() {
        if (commit.get() && branch.get().isPresent()) {
            throw Stop.usage("--commit commits on the current branch, and --branch on a new one; give one of them");
        }
        requireCommitFor(noHooks.get(), commit.get() || branch.get().isPresent());
        ApplyOptions target = branch.get()
                .map(ApplyOptions::toBranch)
                .orElse(commit.get() ? ApplyOptions.asCommit() : ApplyOptions.toCheckout())
                .withHooks(noHooks.get() ? ApplyOptions.Hooks.SKIPPED : ApplyOptions.Hooks.DIRECT)
                .accepting(FrontEnds.concernKinds(accept.get()))
                .excluding(excluded.get());
        ApplyOptions chosen = paths.get().isEmpty() ? target : target.only(paths.get());
        return message.get().map(chosen::withMessage).orElse(chosen);
    }

    static void requireCommitFor(boolean noHooks, boolean commit) {
        if (noHooks && !commit) {
            throw Stop.usage("hooks run only for --commit; add that, or drop --no-hooks");
        }
    }

    private String summary(Task task, ApplyResult.Applied applied) {
        String state = applied.commit()
                .map(made -> ", as commit " + Commands.shortId(made))
                .orElse(
                        !commit.get()
                                ? ", uncommitted"
                                : check.get() ? ", as a commit" : ", where they were committed already");
        String where = branch.get()
                .map(name -> "the new branch " + name)
                .orElse(task.request().workspace() + state);
        String done = (check.get() ? "Would apply " : "Applied ")
                + files(applied.changes().size()) + " to " + SafeText.line(where) + ".";
        return check.get() || !task.hasUnappliedWork()
                ? done
                : done + "\nThe task keeps " + files(task.changes().size()) + ".\n"
                        + TaskText.field("Review", text().commands.of("diff", task)) + "\n"
                        + TaskText.field("Discard", text().commands.of("discard", task));
    }

    private static String files(int count) {
        return count + (count == 1 ? " file" : " files");
    }

    /** An imported verify command, if the owner is there to see it and says yes. */
    static Optional<String> agreedVerify(Task task, Terminal terminal) {
        return task.untrustedVerify()
                .filter(command -> terminal.isInteractive()
                        && terminal.confirm("The imported file asks to run this"
                                + (task.request().sandbox().orElse(false) ? " in the sandbox" : ", with no sandbox")
                                + ":\n" + TaskText.quoted(SafeText.lines(command)) + "\nRun it?"));
    }

    static String document(Task task, BridgeException failure) {
        JsonObject outcome = new JsonObject()
                .text("outcome", "failed")
                .texts("obstacles", List.of())
                .error(FrontEnds.name(failure.code()), failure.getMessage());
        return JsonObject.extending(task.toJson()).document("apply", outcome).toString();
    }

    static String document(Task task, ApplyResult result, boolean check, Commands commands) {
        List<Obstacle> obstacles = result instanceof ApplyResult.Refused refused ? refused.obstacles() : List.of();
        JsonObject outcome = new JsonObject()
                .text("outcome", !obstacles.isEmpty() ? "refused" : check ? "would_apply" : "applied")
                .text(
                        "commit",
                        result instanceof ApplyResult.Applied applied
                                ? applied.commit().orElse(null)
                                : null)
                .document(
                        "obstacles",
                        JsonObject.array(obstacles.stream()
                                .map(obstacle -> new JsonObject()
                                        .name("kind", obstacle.kind())
                                        .text("message", Hints.addTo(obstacle, task, commands))
                                        .texts("paths", obstacle.paths()))));
        return JsonObject.extending(task.toJson()).document("apply", outcome).toString();
    }
}
