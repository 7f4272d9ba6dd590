package dev.agentbridge.internal.task;

import dev.agentbridge.model.Change;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A task's worktree, its frozen changes, and what became of them. Applying or discarding changes that were applied or discarded already throws
 * {@link IllegalStateException}. Not thread-safe.
 */
public final class ChangeRecord {
    /** Work on the changes that a crash could leave half done. The record names it before it begins. */
    public enum Step {
        APPLY,
        CLEAN_UP
    }

    /** Where the worktree is, was or will be. Grants name this path, so it is kept after the worktree has gone. */
    @Nullable
    String worktree;

    boolean hasWorktree;

    /** The isolation provider's name for the frozen changes. */
    @Nullable
    String frozen;

    List<Change> files = List.of();
    List<String> outOfScope = List.of();

    @Nullable
    VerificationRecord verification;

    @Nullable
    Step unfinishedStep;

    @Nullable
    String branch;

    @Nullable
    Instant appliedAt;

    @Nullable
    Instant discardedAt;

    ChangeRecord() {}

    public void nameWorktree(String path) {
        worktree = path;
    }

    /** Records whether the worktree may exist on disk. It is set before the worktree is made, so that a crash cannot hide it. */
    public void setHasWorktree(boolean exists) {
        hasWorktree = exists;
    }

    public void markFrozen(IsolatedWorkspace.Frozen result) {
        frozen = result.id();
        files = result.changes();
        outOfScope = result.outOfScope();
    }

    public void markVerified(VerificationRecord result) {
        verification = result;
    }

    /** Begins an apply to this branch, or else to the checkout. */
    public void beginApply(Optional<String> target) {
        requireUndecided();
        branch = target.orElse(null);
        unfinishedStep = Step.APPLY;
    }

    /** Ends an apply that changed nothing, or was rolled back. */
    public void abandonApply() {
        unfinishedStep = null;
    }

    /** Records the apply, and begins the clean-up. */
    public void markApplied(Instant now, Optional<String> target) {
        requireUndecided();
        appliedAt = now;
        branch = target.orElse(null);
        unfinishedStep = Step.CLEAN_UP;
    }

    /** Records the discard, and begins the clean-up. */
    public void markDiscarded(Instant now) {
        requireUndecided();
        discardedAt = now;
        unfinishedStep = Step.CLEAN_UP;
    }

    public void endCleanUp(boolean keptWorktree) {
        hasWorktree = keptWorktree;
        unfinishedStep = null;
    }

    public boolean isFrozen() {
        return frozen != null;
    }

    /** Whether there are frozen changes to show or to start from. */
    public boolean isAvailable() {
        return isFrozen() && !isDiscarded();
    }

    public boolean isApplied() {
        return appliedAt != null;
    }

    public boolean isDiscarded() {
        return discardedAt != null;
    }

    /** Whether the changes were neither applied nor discarded. */
    public boolean isUndecided() {
        return !isApplied() && !isDiscarded();
    }

    public boolean isIn(Step step) {
        return unfinishedStep == step;
    }

    public boolean hasUnfinishedStep() {
        return unfinishedStep != null;
    }

    public Optional<String> worktree() {
        return Optional.ofNullable(worktree);
    }

    public boolean hasWorktree() {
        return hasWorktree;
    }

    public List<Change> files() {
        return files;
    }

    public List<String> outOfScope() {
        return outOfScope;
    }

    public Optional<VerificationRecord> verification() {
        return Optional.ofNullable(verification);
    }

    public Optional<String> branch() {
        return Optional.ofNullable(branch);
    }

    private void requireUndecided() {
        if (!isUndecided()) {
            throw new IllegalStateException("the changes were " + (isApplied() ? "applied" : "discarded") + " already");
        }
    }
}
