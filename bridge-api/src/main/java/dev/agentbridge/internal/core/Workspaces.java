package dev.agentbridge.internal.core;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.process.ToolRunner;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.IsolatedWorkspace;
import dev.agentbridge.spi.IsolationProvider;
import dev.agentbridge.spi.Supervision;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens a task's isolated copy through the provider. */
final class Workspaces {
    // A task with a very short timeout still has to get its worktree made and frozen.
    private static final Duration SHORTEST_TOOL_LIMIT = Duration.ofSeconds(10);

    private final Host host;

    Workspaces(Host host) {
        this.host = host;
    }

    Path root(String taskId) {
        return host.state().worktrees().resolve(taskId);
    }

    void check(TaskRequest request) {
        if (request.isolation() == Isolation.WORKTREE) {
            provider()
                    .check(
                            request.workspace(),
                            request.owns(),
                            host.environment(),
                            tools("", host.patience(), request));
        }
    }

    List<Path> protectedDirectories(Path workspace, Patience patience) {
        return host.isolation() == null
                ? List.of()
                : host.isolation().protectedDirectories(workspace, host.environment(), tools("", patience, null));
    }

    /** Opens an ended task's copy for one of the owner's calls. */
    IsolatedWorkspace open(TaskRecord task) {
        return open(task, host.patience());
    }

    IsolatedWorkspace open(TaskRecord task, Patience patience) {
        // The provider may wait on other threads, and an interrupt of this one must reach those too.
        Thread caller = Thread.currentThread();
        Patience callers = patience.until(() -> caller.isInterrupted() || patience.isStopped());
        return open(task, warning -> warn(task.id, warning), callers, tools(task.id, callers, null));
    }

    /** Opens a copy for a task that is running or being recovered, whose own timeout bounds each program. */
    IsolatedWorkspace openDuringRun(TaskRecord task, Consumer<String> warnings, Patience patience) {
        return open(task, warnings, patience, tools(task.id, patience, task.request));
    }

    /** Puts a warning on a task that has ended. */
    TaskRecord warn(String taskId, String warning) {
        String masked = Findings.of(host.config().latestValid()).message(warning);
        return host.records().update(taskId, now -> now.warn(masked));
    }

    private Supervision tools(String taskId, Patience patience, @Nullable TaskRequest running) {
        Duration limit = host.config().latestValid().limits().gitTimeout();
        Optional<Duration> shorter = Optional.ofNullable(running)
                .flatMap(TaskRequest::timeout)
                .map(timeout -> Collections.max(List.of(timeout, SHORTEST_TOOL_LIMIT)))
                .filter(timeout -> timeout.compareTo(limit) < 0);
        return new ToolRunner(
                host.supervisor(),
                taskId,
                patience,
                shorter.orElse(limit),
                shorter.isPresent() ? "the task's timeout sets this" : "limits.git_timeout sets this");
    }

    private IsolatedWorkspace open(TaskRecord task, Consumer<String> warnings, Patience patience, Supervision tools) {
        return provider().open(new IsolationProvider.Context() {
            @Override
            public String taskId() {
                return task.id;
            }

            @Override
            public Path workspace() {
                return task.request.workspace();
            }

            @Override
            public List<String> owns() {
                return task.request.owns();
            }

            @Override
            public Path root() {
                return Workspaces.this.root(task.id);
            }

            @Override
            public Path notes() {
                return host.state().isolationNotes().resolve(task.id);
            }

            @Override
            public Map<String, String> environment() {
                return host.environment();
            }

            @Override
            public Supervision supervision() {
                return tools;
            }

            @Override
            public int maxFiles() {
                return (int) host.config().latestValid().limits().applyFiles();
            }

            @Override
            public long maxBytes() {
                return host.config().latestValid().limits().applyBytes();
            }

            @Override
            public Optional<Consumer<Path>> setup() {
                List<String> commands = host.config().latestValid().setup();
                ShellCommands shell = new ShellCommands(host, task.id, warnings, patience);
                return commands.isEmpty()
                        ? Optional.empty()
                        : Optional.of(directory -> shell.setUp(commands, directory));
            }

            @Override
            public void warn(String message) {
                warnings.accept(message);
            }
        });
    }

    private IsolationProvider provider() {
        if (host.isolation() == null) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "worktrees need bridge-isolation on the class path; add it, or use Isolation.NONE");
        }
        return host.isolation();
    }
}
