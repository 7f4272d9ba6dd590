package dev.agentbridge.internal.record;

import dev.agentbridge.model.Change;
import dev.agentbridge.model.Concern;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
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

    /** The paths in conflict: before the freeze those that the merge left to the agent, and after it those that still hold markers. */
    List<String> conflicts = List.of();

    List<String> appliedPaths = List.of();
    Review review = Review.NONE;

    /** The kinds of concern that the owner has accepted for the changes as they are frozen now. */
    final Set<Concern.Kind> accepted = EnumSet.noneOf(Concern.Kind.class);

    /** The paths of the apply under way, if it takes only a part. */
    List<String> partUnderWay = List.of();

    /** The verify that made an apply fail, which a follow-up is told about. */
    @Nullable
    VerificationRecord failedAtApply;

    @Nullable
    Instant amendedAt;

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
        conflicts = result.conflicts();
    }

    /** Opens the changes to further edits. A pass of the verify command no longer counts. */
    public void thaw() {
        frozen = null;
        failedAtApply = null;
        review = Review.NONE;
        accepted.clear();
        verification = verification().filter(result -> !result.passed()).orElse(null);
    }

    public void markAmended(Instant now) {
        amendedAt = now;
    }

    public void startWithConflicts(List<String> paths) {
        conflicts = List.copyOf(paths);
    }

    public void markFailedAtApply(VerificationRecord result) {
        failedAtApply = result;
    }

    public void markVerified(VerificationRecord result) {
        verification = result;
    }

    public void markReviewed(Review result) {
        review = result;
    }

    public void accept(Set<Concern.Kind> kinds) {
        accepted.addAll(kinds);
    }

    public Review review() {
        return review;
    }

    /** Adds a concern to the stored review, in place of any of its kind. */
    public void raise(Concern concern) {
        review = review.with(concern);
    }

    public List<Concern> openConcerns() {
        return open(review);
    }

    /** Those of a review's concerns that the owner has not accepted. */
    public List<Concern> open(Review found) {
        return found.concerns().stream()
                .filter(concern -> !accepted.contains(concern.kind()))
                .toList();
    }

    /** Begins an apply to this branch, or else to the checkout, of these paths, or else of all. */
    public void beginApply(Optional<String> target, List<String> part) {
        requireUndecided();
        branch = target.orElse(null);
        partUnderWay = List.copyOf(part);
        unfinishedStep = Step.APPLY;
    }

    /** Ends an apply that changed nothing, or was rolled back. */
    public void abandonApply() {
        partUnderWay = List.of();
        unfinishedStep = null;
    }

    /** Ends the apply of a part, after which the task has only the rest. */
    public void markPartApplied(IsolatedWorkspace.Frozen rest) {
        requireUndecided();
        appliedPaths = Stream.concat(appliedPaths.stream(), partUnderWay.stream())
                .distinct()
                .toList();
        failedAtApply = null;
        markFrozen(rest);
        review = review.keeping(files);
        abandonApply();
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

    public Optional<String> frozenId() {
        return Optional.ofNullable(frozen);
    }

    public boolean isFrozen() {
        return frozen != null;
    }

    /** Whether there is a worktree whose changes have yet to be frozen. */
    public boolean isOpen() {
        return hasWorktree && !isFrozen();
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

    /** The verify that ran last, at the task's end or at an apply that it stopped. */
    public Optional<VerificationRecord> lastVerification() {
        return Optional.ofNullable(failedAtApply).or(this::verification);
    }

    public List<String> conflicts() {
        return conflicts;
    }

    public List<String> partUnderWay() {
        return partUnderWay;
    }

    public boolean wasAmendedSince(Instant moment) {
        return amendedAt != null && !amendedAt.isBefore(moment);
    }

    /** Whether the changes are in the checkout, so that a follow-up does not bring them again. */
    public boolean isInCheckout() {
        return isApplied() && branch == null;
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
