package dev.agentbridge.internal.core;

import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.IsolatedWorkspace;
import dev.agentbridge.spi.IsolationProvider;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Opens a task's isolated copy through the provider. */
final class Workspaces {
    private final Host host;

    Workspaces(Host host) {
        this.host = host;
    }

    Path root(String taskId) {
        return host.state().worktrees().resolve(taskId);
    }

    void check(TaskRequest request) {
        if (request.isolation() == Isolation.WORKTREE) {
            provider().check(request.workspace(), request.owns(), host.environment());
        }
    }

    List<Path> protectedDirectories(Path workspace) {
        return host.isolation() == null
                ? List.of()
                : host.isolation().protectedDirectories(workspace, host.environment());
    }

    /** Opens a copy for work that has nobody to warn and that only closing the bridge stops. */
    IsolatedWorkspace open(TaskRecord task) {
        return open(task, warning -> {}, host.closing()::get);
    }

    IsolatedWorkspace open(TaskRecord task, Consumer<String> warnings, BooleanSupplier canceled) {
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
                ShellCommands shell = new ShellCommands(host, task.id, warnings, canceled);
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
