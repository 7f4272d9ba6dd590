package dev.agentbridge.cli;

import dev.agentbridge.model.Autonomy;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TextFile;
import java.nio.file.Path;
import java.time.Duration;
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
    private final Supplier<Optional<String>> agent = syntax.option(
            "--agent",
            "NAME",
            "The agent, or a profile or pool from the configuration. Default: the configured one, or the first installed.");
    private final Supplier<Optional<Path>> workspace =
            syntax.option("--workspace", "DIR", Path.class, "The directory to work on. Default: here.");
    private final Supplier<List<String>> criteria =
            syntax.repeatedOption("--criterion", "TEXT", "Something that must hold in the end. Repeatable.");
    private final Supplier<Optional<String>> context = syntax.option("--context", "TEXT", "Background for the agent.");
    private final Supplier<Optional<String>> model =
            syntax.option("--model", "NAME", "The model, in the agent's spelling.");
    private final Supplier<Optional<String>> effort =
            syntax.option("--effort", "LEVEL", "The model's reasoning effort, such as low or high.");
    private final Supplier<Optional<Autonomy>> autonomy = syntax.option(
            "--autonomy",
            "LEVEL",
            Autonomy.class,
            "How much initiative the prompt asks for: suggest, auto (default) or full. It changes no permission.");
    private final Supplier<Optional<Duration>> timeout =
            syntax.option("--timeout", "TIME", Duration.class, "Stop the agent after this long. Default: 30m.");
    private final Supplier<Optional<Duration>> idleTimeout = syntax.option(
            "--idle-timeout",
            "TIME",
            Duration.class,
            "Stop it after this long with no output and no changed file. Default: 10m.");
    private final Supplier<Optional<Isolation>> isolation =
            syntax.option("--isolation", "KIND", Isolation.class, "worktree (default), or none to work in place.");
    private final Supplier<Boolean> sandbox = syntax.flag(
            "--sandbox", "Require the sandbox, and do not run where it cannot start. Default: use it wherever it can.");
    private final Supplier<Boolean> noSandbox =
            syntax.flag("--no-sandbox", "Run outside it, whatever sandbox.enabled says.");
    private final Supplier<List<String>> owns = syntax.repeatedOption(
            "--owns",
            "PATH",
            "A file, directory or glob that may change, or with ! in front one that may not. Repeatable. Default: what the workspace's settings say, or everything but CI and agent settings.");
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
    private final Supplier<Optional<String>> verify =
            syntax.option("--verify", "COMMAND", "A shell command that must pass before the changes can be applied.");
    private final Supplier<Boolean> prove = syntax.flag(
            "--prove", "Also require that verify fails without the change, which shows that a test covers it.");
    private final Supplier<List<String>> accept = syntax.repeatedOption(
            "--accept", "KIND", "Accept a concern of this kind unseen: check or secret. Repeatable.");
    private final Supplier<Optional<Integer>> repair = syntax.option(
            "--repair",
            "N",
            Integer.class,
            "Send a result that fails its checks back to the agent, up to N times. Default: what the workspace's settings say, or 0.");
    private final Supplier<Optional<Path>> schema =
            syntax.option("--schema", "FILE", Path.class, "A JSON Schema that the answer must fit.");

    private final Supplier<List<String>> labels = syntax.repeatedOption(
            "--label", "NAME=VALUE", "A note to find the task by, which the model never sees. Repeatable.");
    private final Supplier<Optional<String>> key = syntax.option(
            "--key",
            "TEXT",
            "A name that makes the command safe to repeat. With the same key you get the same task, or one that goes on from it if it was cut short.");
    private final Supplier<Optional<Duration>> waitForQuota = syntax.option(
            "--wait-for-quota",
            "TIME",
            Duration.class,
            "If every agent is out of quota, wait up to this long for a reset, and go on.");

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
        if (sandbox.get() && noSandbox.get()) {
            throw Stop.usage("--sandbox and --no-sandbox contradict each other; give one of them");
        }
        TaskRequest.Builder request = TaskRequest.builder(taskText())
                .workspace(workspace.get().map(this::resolve).orElse(cli().directory))
                .criteria(criteria.get())
                .owns(owns.get())
                .continuing(continuing.get())
                .prove(prove.get())
                .accept(FrontEnds.concernKinds(accept.get()))
                .includeUncommitted(includeUncommitted.get());
        if (sandbox.get() || noSandbox.get()) {
            request.sandbox(sandbox.get());
        }
        agent.get().ifPresent(request::agent);
        context.get().ifPresent(request::context);
        model.get().ifPresent(request::model);
        autonomy.get().ifPresent(request::autonomy);
        timeout.get().ifPresent(request::timeout);
        idleTimeout.get().ifPresent(request::idleTimeout);
        isolation.get().ifPresent(request::isolation);
        from.get().ifPresent(request::from);
        onto.get().ifPresent(request::onto);
        repair.get().ifPresent(request::repair);
        effort.get().ifPresent(request::effort);
        schema.get().map(file -> TextFile.read(resolve(file), "the schema")).ifPresent(request::schema);
        key.get().ifPresent(request::key);
        waitForQuota.get().ifPresent(request::waitForQuota);
        for (String label : labels.get()) {
            String[] parts = label.split("=", 2);
            if (parts.length < 2) {
                throw Stop.usage("the label \"" + label + "\" has no value; write it as NAME=VALUE");
            }
            request.label(parts[0], parts[1]);
        }
        verify.get().ifPresent(request::verify);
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
