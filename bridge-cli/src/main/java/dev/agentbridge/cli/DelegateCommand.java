package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.Autonomy;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a task to its end. */
final class DelegateCommand extends RunningCommand {
    private static final int LARGEST_TASK_FILE = 8 << 20;

    private final Supplier<Optional<String>> task = syntax.optionalParameter(
            "TASK", "What to do, or - to read it from stdin. Put -- before a task that starts with a dash.");
    private final Supplier<Optional<Path>> taskFile =
            syntax.option("--task-file", "FILE", Path.class, "Read the task from this UTF-8 file.");
    private final Supplier<Optional<String>> agent = syntax.option(
            "--agent", "NAME", "The profile or pool. Default: the configured one, or the first installed.");
    private final Supplier<Optional<Path>> workspace =
            syntax.option("--workspace", "DIR", Path.class, "The directory to work on. Default: here.");
    private final Supplier<List<String>> criteria =
            syntax.repeatedOption("--criterion", "TEXT", "Something that must hold in the end. Repeatable.");
    private final Supplier<Optional<String>> context = syntax.option("--context", "TEXT", "Background for the agent.");
    private final Supplier<Optional<String>> model =
            syntax.option("--model", "NAME", "The model, in the agent's spelling.");
    private final Supplier<Optional<Autonomy>> autonomy = syntax.option(
            "--autonomy",
            "LEVEL",
            Autonomy.class,
            "suggest, auto (default) or full. A word in the prompt, never a permission.");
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
            "--sandbox", "Run the agent, setup and verify in the bridge's sandbox, where only a crossing asks.");
    private final Supplier<Boolean> noSandbox =
            syntax.flag("--no-sandbox", "Run outside it, whatever sandbox.enabled says.");
    private final Supplier<List<String>> owns = syntax.repeatedOption(
            "--owns", "PATH", "A file, directory or glob that may change. Repeatable. Default: the workspace's, or .");
    private final Supplier<Boolean> includeUncommitted =
            syntax.flag("--include-uncommitted", "Bring uncommitted edits along into the worktree.");
    private final Supplier<Optional<String>> from = syntax.option("--from", "ID", "Start from that task's changes.");
    private final Supplier<Optional<String>> verify =
            syntax.option("--verify", "COMMAND", "A shell command that must pass before the changes can be applied.");

    DelegateCommand() {
        super(
                "Run a task on an agent, in a worktree of its own.",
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
        verify.get().ifPresent(request::verify);
        waitForApproval.get().ifPresent(request::waitForApproval);
        Report report = start(listener -> bridge().tasks().submit(request.build(), listener), false)
                .await();
        return report(List.of(report), report);
    }

    private String taskText() {
        if (task.get().isPresent() == taskFile.get().isPresent()) {
            throw Stop.usage("give the task in exactly one way: as an argument, as - with stdin, or with --task-file");
        }
        return task.get()
                .filter(text -> !text.equals("-"))
                .orElseGet(() -> read(taskFile.get().orElse(null)));
    }

    /** Reads a task from a file, or from stdin. */
    private String read(@Nullable Path taskFile) {
        String source = taskFile == null ? "stdin" : taskFile.toString();
        try (InputStream in = taskFile == null
                ? terminal().input()
                : new FileInputStream(resolve(taskFile).toFile())) {
            byte[] bytes = in.readNBytes(LARGEST_TASK_FILE + 1);
            if (bytes.length > LARGEST_TASK_FILE) {
                throw Stop.usage(source + " is far past the limit on a task's size (limits.request_bytes); shorten it");
            }
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            if (text.indexOf('\0') >= 0) {
                throw new CharacterCodingException();
            }
            return text.replaceFirst("^\uFEFF", "").replaceAll("\r\n?", "\n").stripTrailing();
        } catch (CharacterCodingException e) {
            throw Stop.usage(source + " is not UTF-8 text; save it as UTF-8");
        } catch (IOException e) {
            throw Stop.usage("cannot read the task from " + e.getMessage() + "; check the path");
        }
    }
}
