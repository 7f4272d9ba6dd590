package dev.agentbridge;

import dev.agentbridge.internal.core.Engine;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Task;
import java.io.OutputStream;
import java.util.List;

/**
 * Shows, applies and discards the changes that were frozen when a task ended. Thread-safe. Applying and discarding are
 * the owner's decisions, and are logged like those of the {@link ApprovalQueue}.
 */
public final class ChangeReview {
    private final Engine engine;

    ChangeReview(Engine engine) {
        this.engine = engine;
    }

    /** Every changed file, with secrets masked. */
    public List<FileDiff> diff(String id) {
        return diff(id, List.of());
    }

    /** The changed files under these paths or globs, which are relative to the workspace, with secrets masked. */
    public List<FileDiff> diff(String id, List<String> paths) {
        return engine.call(() -> engine.reviews.diff(id, paths));
    }

    /** Writes the changes under these paths, or all, as a patch that {@code git apply} accepts. It is exact, so not masked. */
    public void writePatch(String id, List<String> paths, OutputStream out) {
        engine.call(() -> {
            engine.reviews.writePatch(id, paths, out);
            return true;
        });
    }

    /** Applies the changes to the checkout; see {@link #apply(String, ApplyOptions)}. */
    public ApplyResult apply(String id) {
        return apply(id, ApplyOptions.toCheckout());
    }

    /**
     * Applies all of the changes or none, and then removes the worktree. If the checkout has moved on, they are merged
     * with it and the verify command runs again on the combination.
     *
     * @throws BridgeException if git or the disk fails; what had been written is rolled back first
     */
    public ApplyResult apply(String id, ApplyOptions options) {
        return engine.call(() -> engine.applies.apply(id, options.branch, options.verify, false));
    }

    /** Says what {@link #apply(String, ApplyOptions)} would do, its verify command included, and applies nothing. */
    public ApplyResult check(String id, ApplyOptions options) {
        return engine.call(() -> engine.applies.apply(id, options.branch, options.verify, true));
    }

    /** Destroys the task's worktree and frozen changes. It can be repeated. */
    public Task discard(String id) {
        return engine.call(() -> engine.applies.discard(id));
    }
}
