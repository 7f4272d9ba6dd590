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
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a task to its end. */
@Command(
        description = "Run a task on an agent, in a worktree of its own.",
        footer = {"  agent-bridge delegate --owns src --verify 'mvn -q test' \"Fix the pager\""})
final class DelegateCommand extends RunningCommand {
    private static final int LARGEST_TASK_FILE = 8 << 20;

    @Parameters(
            arity = "0..1",
            paramLabel = "TASK",
            description = "What to do, or - to read it from stdin. Put -- before a task that starts with a dash.")
    @Nullable
    String task;

    @Option(names = "--task-file", paramLabel = "FILE", description = "Read the task from this UTF-8 file.")
    @Nullable
    Path taskFile;

    @Option(
            names = "--agent",
            paramLabel = "NAME",
            description = "The profile or pool. Default: the configured one, or the first installed.")
    @Nullable
    String agent;

    @Option(names = "--workspace", paramLabel = "DIR", description = "The directory to work on. Default: here.")
    Path workspace = Path.of("");

    @Option(
            names = "--criterion",
            paramLabel = "TEXT",
            description = "Something that must hold in the end. Repeatable.")
    List<String> criteria = new ArrayList<>();

    @Option(names = "--context", paramLabel = "TEXT", description = "Background for the agent.")
    String context = "";

    @Option(names = "--model", paramLabel = "NAME", description = "The model, in the agent's spelling.")
    @Nullable
    String model;

    @Option(
            names = "--autonomy",
            paramLabel = "LEVEL",
            description = "suggest, auto (default) or full. A word in the prompt, never a permission.")
    Autonomy autonomy = Autonomy.AUTO;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "Stop the agent after this long. Default: 30m.")
    @Nullable
    Duration timeout;

    @Option(
            names = "--idle-timeout",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "Stop it after this long without output. Default: 10m.")
    @Nullable
    Duration idleTimeout;

    @Option(names = "--isolation", paramLabel = "KIND", description = "worktree (default), or none to work in place.")
    Isolation isolation = Isolation.WORKTREE;

    @Option(
            names = "--owns",
            paramLabel = "PATH",
            description = "A file, directory or glob that may change. Repeatable. Default: .")
    List<String> owns = new ArrayList<>();

    @Option(names = "--include-uncommitted", description = "Bring uncommitted edits along into the worktree.")
    boolean includeUncommitted;

    @Option(names = "--from", paramLabel = "ID", description = "Start from that task's changes.")
    @Nullable
    String from;

    @Option(
            names = "--verify",
            paramLabel = "COMMAND",
            description = "A shell command that must pass before the changes can be applied.")
    @Nullable
    String verify;

    @Option(
            names = "--wait-for-approval",
            paramLabel = "TIME",
            converter = DurationConverter.class,
            description = "Hold each of the agent's requests this long for an answer.")
    @Nullable
    Duration waitForApproval;

    @Override
    ExitCode execute() throws InterruptedException {
        if (apply && isolation == Isolation.NONE) {
            throw Stop.usage(
                    "with --isolation none the changes are made in place, so there is nothing to apply; drop --apply");
        }
        TaskRequest request = TaskRequest.builder(taskText())
                .agent(agent)
                .workspace(resolve(workspace))
                .criteria(criteria)
                .context(context)
                .model(model)
                .autonomy(autonomy)
                .timeout(timeout)
                .idleTimeout(idleTimeout)
                .isolation(isolation)
                .owns(owns)
                .includeUncommitted(includeUncommitted)
                .from(from)
                .verify(verify)
                .waitForApproval(waitForApproval)
                .build();
        return runToEnd(listener -> bridge().tasks().submit(request, listener));
    }

    private String taskText() {
        if ((task == null) == (taskFile == null)) {
            throw Stop.usage("give the task in exactly one way: as an argument, as - with stdin, or with --task-file");
        }
        if (task != null && !task.equals("-")) {
            return task;
        }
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
