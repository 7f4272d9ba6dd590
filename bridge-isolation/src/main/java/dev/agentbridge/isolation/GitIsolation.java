package dev.agentbridge.isolation;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.IsolatedWorkspace;
import dev.agentbridge.spi.IsolationProvider;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Gives each task a detached git worktree. The bridge discovers this provider by itself. Stateless and thread-safe. */
public final class GitIsolation implements IsolationProvider {

    /** Makes the provider. */
    public GitIsolation() {}

    @Override
    public void check(Path workspace, List<String> owns, Map<String, String> environment) {
        Checkout checkout = Checkout.around(workspace, environment);
        checkout.head();
        Scope.of(checkout, owns);
    }

    @Override
    public List<Path> protectedDirectories(Path workspace, Map<String, String> environment) {
        try {
            Checkout checkout = Checkout.around(workspace, environment);
            return List.of(checkout.top().resolve(".git"), checkout.commonDirectory());
        } catch (BridgeException notARepository) {
            return List.of();
        }
    }

    @Override
    public IsolatedWorkspace open(Context context) {
        return new TaskWorktree(context);
    }
}
