package dev.agentbridge.model;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * An immutable snapshot of a task. Secrets are masked throughout. Much of the text is the agent's, so show it through
 * {@link SafeText}.
 */
public interface Task {

    /** The id. Wherever an id is asked for, any unique prefix will do. */
    String id();

    /** The start of the task's text, on one line. */
    String title();

    /** The request, with its workspace resolved. A re-run uses the exact, unmasked one that is stored. */
    TaskRequest request();

    /** Where the task is in its life. */
    TaskStatus status();

    /** What came of it; empty until it has ended. */
    Optional<Verdict> verdict();

    /** Why it failed; present exactly when the status is {@link TaskStatus#FAILED}. */
    Optional<Failure> failure();

    /**
     * Whether it failed for a reason that passes by itself, such as a provider's outage or a rate limit, so that the same
     * request may succeed later. It is false after a crash, and whenever the agent's words leave a doubt.
     */
    boolean isRetryable();

    /** Why it was canceled; present only when the status is {@link TaskStatus#CANCELED}. */
    Optional<String> cancelReason();

    /** The reset of its agents' quota that it is queued for, under {@link TaskRequest#waitForQuota()}. */
    Optional<Instant> quotaResetAt();

    /** The profile that ran it last, or the profile or pool that will. */
    String agent();

    /** The root of its worktree, for as long as that exists. */
    Optional<Path> worktree();

    /** The agent's answer, or the last thing it said if it never finished. */
    Optional<String> response();

    /** The answer as one line of JSON, if the request has a {@link TaskRequest#schema()} and the answer fits it. */
    Optional<String> answer();

    /**
     * The {@link #answer()} as an instance of a record, or of any other type that Jackson binds. Fields that the type lacks are
     * ignored. On the module path, open the type's package to {@code com.fasterxml.jackson.databind}.
     *
     * @throws BridgeException with {@code INVALID_REQUEST} if the answer cannot be bound to this type
     */
    <T> Optional<T> answer(Class<T> type);

    /** What the agent was not allowed to do, in order. */
    List<Refusal> refusals();

    /** What waits for the owner or was decided; empty when nothing was refused. */
    Optional<Approval> approval();

    /** The task whose approval started this one. */
    Optional<String> retryOf();

    /** What the owner opened for this run. */
    List<Grant> grants();

    /** The frozen changes, those of the tasks it continues included, without the {@link #appliedPaths()}. Always empty without a worktree. */
    List<Change> changes();

    /** The changed paths that the task does not own. */
    List<String> outOfScope();

    /** The files that still hold the markers of a conflict from {@link TaskRequest#onto()} or {@link TaskRequest#after()}. They cannot be applied. */
    List<String> conflicts();

    /** The paths that were applied as a part, while the rest stayed with the task. */
    List<String> appliedPaths();

    /** A name for the {@link #changes()} with their content. It differs after an amend or the apply of a part, so a view can tell that its diff is out of date. */
    Optional<String> changesId();

    /** The result of the verify command, once it has run. */
    Optional<Verification> verification();

    /** What is known beyond whether the verify command passed. */
    Evidence evidence();

    /** What the owner has to accept before the changes are applied, or has accepted. */
    List<Concern> concerns();

    /**
     * The verify command that made an apply fail, as when the changes pass alone and fail together with newer commits. It does not
     * block another apply, which runs the command again.
     */
    Optional<Verification> failedAtApply();

    /** Things that the owner should know but that did not stop the task. */
    List<String> warnings();

    /** What its failure and its warnings advise, where a program can offer that. */
    List<Remedy> remedies();

    /** What this task consumed, over all its attempts. */
    Usage usage();

    /** Each agent that was tried and each round of repair, in order. */
    List<Attempt> attempts();

    /** Whether it came from an export file, whose request and results are untrusted. */
    boolean isImported();

    /** An imported verify command, which will not run until the owner gives it, or another, as their own. */
    Optional<String> untrustedVerify();

    /** When it was submitted. */
    Instant createdAt();

    /** When it left the queue. */
    Optional<Instant> startedAt();

    /** When it ended. */
    Optional<Instant> endedAt();

    /** When its changes were applied. */
    Optional<Instant> appliedAt();

    /** The branch that its changes were applied to, when that was not the checkout. */
    Optional<String> appliedBranch();

    /** When its changes were discarded. */
    Optional<Instant> discardedAt();

    /** The task as the command line prints it: one line of JSON, in ASCII. It has the approval's options, so it is for the owner and not for an agent. */
    String toJson();

    /** Whether discarding it would destroy work: its {@link #changes()}, a worktree that could not be frozen, or an earlier attempt's changes. */
    boolean hasUnappliedWork();

    /** Whether a decision is pending, or a request is waiting. */
    default boolean needsDecision() {
        return approval()
                .map(Approval::state)
                .filter(state -> state == Approval.State.PENDING || state == Approval.State.WAITING)
                .isPresent();
    }

    /** Whether its changes are out of scope, hold a conflict, have not passed their verify command, or lack the proof that was asked for. */
    default boolean hasFailedChecks() {
        return !outOfScope().isEmpty()
                || !conflicts().isEmpty()
                || !evidence().failsWithoutChange().orElse(true)
                || verification().filter(result -> !result.passed()).isPresent();
    }
}
