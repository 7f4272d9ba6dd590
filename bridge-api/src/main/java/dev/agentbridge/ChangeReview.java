package dev.agentbridge;

import dev.agentbridge.internal.changes.ChangeAmender;
import dev.agentbridge.internal.changes.ChangeApplier;
import dev.agentbridge.internal.changes.ChangeDiscarder;
import dev.agentbridge.internal.changes.ChangeReader;
import dev.agentbridge.internal.schedule.CallTracker;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Task;
import java.io.OutputStream;
import java.util.List;
import java.util.Set;

/**
 * Shows, amends, applies and discards the changes that were frozen when a task ended. If that freeze failed, the first call
 * that needs the changes freezes them again. Thread-safe. Amending, applying and discarding are the owner's decisions, and are logged like those of the {@link ApprovalQueue}.
 */
public final class ChangeReview {
    private final CallTracker calls;
    private final ChangeReader reader;
    private final ChangeAmender amender;
    private final ChangeApplier applier;
    private final ChangeDiscarder discarder;

    ChangeReview(
            CallTracker calls,
            ChangeReader reader,
            ChangeAmender amender,
            ChangeApplier applier,
            ChangeDiscarder discarder) {
        this.amender = amender;
        this.calls = calls;
        this.reader = reader;
        this.applier = applier;
        this.discarder = discarder;
    }

    /** Every changed file, with secrets masked. */
    public List<FileDiff> diff(String id) {
        return diff(id, List.of());
    }

    /** The changed files under these paths or globs, which are relative to the workspace, with secrets masked. */
    public List<FileDiff> diff(String id, List<String> paths) {
        return calls.call(() -> reader.diff(id, paths));
    }

    /** The changes to the task's {@link Task#appliedPaths()}, which {@link #diff} no longer has, with secrets masked. */
    public List<FileDiff> appliedParts(String id) {
        return calls.call(() -> reader.appliedParts(id));
    }

    /** The changed paths that decide what the verify command tests, such as tests and build files. Show them first. */
    public List<String> checkFiles(String id) {
        return calls.call(() -> reader.checkFiles(id));
    }

    /** The message that a commit of the task's changes gets unless {@link ApplyOptions#withMessage} gives another. */
    public String commitMessage(String id) {
        return calls.call(() -> reader.commitMessage(id));
    }

    /**
     * Writes the changes under these paths, or all, as a patch that {@code git apply} accepts. It is exact, so not masked.
     * The stream is flushed and left open.
     *
     * @throws BridgeException with {@code STORAGE} if the stream fails
     */
    public void writePatch(String id, List<String> paths, OutputStream out) {
        calls.run(() -> reader.writePatch(id, paths, out));
    }

    /**
     * The paths in the task's worktree that have changed since its changes were frozen, relative to the repository's root.
     * No diff, patch or apply includes these edits until they are {@linkplain #amend amended}, so show them beside one. Ignored files do not count.
     */
    public List<String> laterEdits(String id) {
        return calls.call(() -> reader.laterEdits(id));
    }

    /**
     * Freezes a finished task's worktree again, with the {@link #laterEdits}, and checks its scope and runs its verify command again.
     * The task's status stays as it is.
     *
     * @return the task with the new changes and results; see {@link Task#hasFailedChecks()}
     * @throws BridgeException if the task has not ended, was applied or discarded, or has no worktree
     */
    public Task amend(String id) {
        return calls.call(() -> amender.amend(id));
    }

    /**
     * Accepts the task's {@linkplain Task#concerns() concerns} of these kinds, so that it can be applied, exported or built on by a plan.
     * Show them first, with the diff of their paths. An amend ends the acceptance, and no follow-up inherits it.
     *
     * @throws BridgeException with {@code INVALID_REQUEST} unless the task has a concern of each kind
     */
    public Task accept(String id, Set<Concern.Kind> kinds) {
        return calls.call(() -> applier.accept(id, kinds));
    }

    /** Applies the changes to the checkout; see {@link #apply(String, ApplyOptions)}. */
    public ApplyResult apply(String id) {
        return apply(id, ApplyOptions.toCheckout());
    }

    /**
     * Applies all of the changes or none, and then removes the worktree, unless that holds {@link #laterEdits}; the
     * task then has a warning. If the checkout has moved on, the changes are merged with it and the verify command runs
     * again on the combination. After {@linkplain ApplyOptions#only a part}, the task keeps its worktree and the rest.
     *
     * @throws BridgeException if git or the disk fails; what had been written is rolled back first. With
     *     {@code CANCELED} if the thread is interrupted or the bridge is closed before the first file is written
     */
    public ApplyResult apply(String id, ApplyOptions options) {
        return calls.call(() -> applier.apply(id, options));
    }

    /** Says what {@link #apply(String, ApplyOptions)} would do, its verify command included but no hook, and applies nothing. */
    public ApplyResult check(String id, ApplyOptions options) {
        return calls.call(() -> applier.check(id, options));
    }

    /** Destroys the task's worktree and frozen changes. It can be repeated. An applied task is returned as it is. */
    public Task discard(String id) {
        return calls.call(() -> discarder.discard(id));
    }
}
