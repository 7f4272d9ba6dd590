package dev.agentbridge.internal.record;

import dev.agentbridge.internal.answer.AnswerJson;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.support.Digests;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Evidence;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Usage;
import dev.agentbridge.model.Verdict;
import dev.agentbridge.model.Verification;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A record that no longer changes, seen through the public interface. */
final class TaskView implements Task {
    private static final int TITLE_LENGTH = 72;

    private record ApprovalView(
            State state, List<GrantOption> options, Optional<String> rerunId, Optional<HeldRequest> request)
            implements Approval {}

    private final TaskRecord record;

    TaskView(TaskRecord record) {
        this.record = record;
    }

    @Override
    public String id() {
        return record.id();
    }

    @Override
    public String title() {
        String first = request().text().strip().lines().findFirst().orElse("").strip();
        return first.codePointCount(0, first.length()) <= TITLE_LENGTH
                ? first
                : first.substring(0, first.offsetByCodePoints(0, TITLE_LENGTH - 3)) + "...";
    }

    @Override
    public Optional<Path> worktree() {
        return Optional.ofNullable(record.changes().worktree)
                .filter(path -> record.changes().hasWorktree)
                .map(Path::of);
    }

    @Override
    public Optional<Approval> approval() {
        // The options are screened on reading too, since the first release stored an import's directories.
        return record.waitingRequest()
                .<Approval>map(held -> new ApprovalView(
                        Approval.State.WAITING, List.of(held.option()), Optional.empty(), Optional.of(held)))
                .or(() -> Optional.ofNullable(record.approval().state)
                        .map(state -> new ApprovalView(
                                state,
                                record.screened(record.approval().options),
                                Optional.ofNullable(record.approval().rerunId),
                                Optional.empty())));
    }

    @Override
    public TaskRequest request() {
        return record.isSandboxed()
                ? record.maskedRequest().toBuilder().sandbox(true).build()
                : record.maskedRequest();
    }

    @Override
    public TaskStatus status() {
        return record.lifecycle().status;
    }

    @Override
    public Optional<Verdict> verdict() {
        return record.isFinished() ? Optional.of(Verdicts.of(record)) : Optional.empty();
    }

    @Override
    public Evidence evidence() {
        return record.changes().review.evidence();
    }

    @Override
    public List<Concern> concerns() {
        return record.changes().review.concerns().stream()
                .map(concern -> new Concern(
                        concern.kind(),
                        concern.message(),
                        concern.paths(),
                        record.changes().accepted.contains(concern.kind())))
                .toList();
    }

    @Override
    public Optional<Failure> failure() {
        return Optional.ofNullable(record.lifecycle().failure);
    }

    @Override
    public Optional<String> cancelReason() {
        return record.lifecycle().cancelReason().filter(reason -> status() == TaskStatus.CANCELED);
    }

    @Override
    public Optional<Instant> quotaResetAt() {
        return record.lifecycle().quotaResetAt();
    }

    @Override
    public boolean isRetryable() {
        return record.lifecycle().retryable;
    }

    @Override
    public String agent() {
        return record.work().agent;
    }

    @Override
    public Optional<String> response() {
        return Optional.ofNullable(record.work().response);
    }

    @Override
    public Optional<String> answer() {
        return record.work().answer();
    }

    @Override
    public <T> Optional<T> answer(Class<T> type) {
        return answer().flatMap(json -> AnswerJson.bind(json, type));
    }

    @Override
    public List<String> conflicts() {
        return record.changes().conflicts;
    }

    @Override
    public List<String> appliedPaths() {
        return record.changes().appliedPaths;
    }

    @Override
    public Optional<String> changesId() {
        return record.changes()
                .frozenId()
                .map(frozen -> Digests.of(frozen + record.changes().files()));
    }

    @Override
    public List<Refusal> refusals() {
        return record.work().refusals;
    }

    @Override
    public Optional<String> retryOf() {
        return record.rerun().retryOf();
    }

    @Override
    public List<Grant> grants() {
        return record.rerun().grants();
    }

    @Override
    public List<Change> changes() {
        return record.changes().files;
    }

    @Override
    public List<String> outOfScope() {
        return record.changes().outOfScope;
    }

    @Override
    public Optional<Verification> verification() {
        return Optional.ofNullable(record.changes().verification);
    }

    @Override
    public List<String> warnings() {
        return record.warnings;
    }

    @Override
    public List<Remedy> remedies() {
        return List.copyOf(record.remedies);
    }

    @Override
    public Usage usage() {
        return record.work().totalUsage();
    }

    @Override
    public List<Attempt> attempts() {
        return List.copyOf(record.work().attempts);
    }

    @Override
    public boolean isImported() {
        return record.origin().imported();
    }

    @Override
    public Optional<Verification> failedAtApply() {
        return Optional.<Verification>ofNullable(record.changes().failedAtApply).filter(failed -> hasUnappliedWork());
    }

    @Override
    public Optional<String> untrustedVerify() {
        return request().verify().filter(command -> record.origin().verifyUntrusted());
    }

    @Override
    public Instant createdAt() {
        return record.createdAt();
    }

    @Override
    public Optional<Instant> startedAt() {
        return Optional.ofNullable(record.lifecycle().startedAt);
    }

    @Override
    public Optional<Instant> endedAt() {
        return Optional.ofNullable(record.lifecycle().endedAt);
    }

    @Override
    public Optional<Instant> appliedAt() {
        return Optional.ofNullable(record.changes().appliedAt);
    }

    @Override
    public Optional<String> appliedBranch() {
        return appliedAt().map(at -> record.changes().branch);
    }

    @Override
    public Optional<Instant> discardedAt() {
        return Optional.ofNullable(record.changes().discardedAt);
    }

    @Override
    public boolean hasUnappliedWork() {
        return record.hasUnappliedWork();
    }

    @Override
    public String toJson() {
        return Json.write(TaskJson.of(this));
    }

    @Override
    public String toString() {
        return "Task " + id() + " (" + Json.name(status())
                + failure()
                        .map(failure -> ": " + SafeText.line(failure.message()))
                        .orElse("") + ")";
    }
}
