package dev.agentbridge.internal.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Usage;
import dev.agentbridge.model.Verification;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is stored about a task. Each read gives a new one, which its reader may change and commit; the lists
 * in it are immutable. Only {@link #request} holds unmasked text.
 */
public final class TaskRecord {

    /** Work on a task's changes that a crash could leave half done. */
    public enum Step {
        APPLY,
        CLEAN_UP
    }

    /** A held call. The answer is null until the owner has given one. */
    public record Held(
            String id,
            Refusal call,
            String detail,
            GrantOption option,
            Instant expiresAt,
            @Nullable Boolean allowed) implements HeldRequest {

        public Held answered(boolean allow) {
            return new Held(id, call, detail, option, expiresAt, allow);
        }
    }

    public record Checked(String command, boolean passed, OptionalInt exitCode, String output) implements Verification {
        private static final String NOT_RUN =
                "[not run, since the changes were frozen only after the task had ended; apply runs it]";

        /** Stands for a command that has yet to run. It reads as failed, so that no version applies the changes without it. */
        public static Checked due(String command) {
            return new Checked(command, false, OptionalInt.empty(), NOT_RUN);
        }

        @Override
        public boolean isDue() {
            return exitCode.isEmpty() && output.equals(NOT_RUN);
        }
    }

    public record Tried(
            String agent,
            Optional<Failure> failure,
            boolean isRetryable,
            Usage usage,
            Duration duration,
            Optional<String> commit)
            implements Attempt {}

    public final String id;
    public final Instant createdAt;
    /** Only {@link #moveTo} changes it. */
    public TaskRequest request;

    public TaskRequest maskedRequest;

    /** Orders the tasks that are queued at the same time. */
    public long sequence;

    /** The profiles to try, with their adapter-specific settings as they were at submission. */
    public List<Profile> candidates = List.of();

    public boolean pooled;
    public String agent = "";
    public TaskStatus status = TaskStatus.QUEUED;
    public @Nullable Failure failure;
    public boolean retryable;
    public @Nullable Instant startedAt;
    public @Nullable Instant endedAt;

    /** The lease of the process that is responsible for the task now. */
    public String supervisor = "";

    /** The lease of the process that started the task's latest programs. */
    public String launchedBy = "";

    public boolean cancelRequested;

    public @Nullable String response;
    public List<Refusal> refusals = List.of();
    public List<String> warnings = List.of();
    public List<Tried> attempts = List.of();

    /** When the attempt under way began, by the system's clock; null when there is none. */
    public @Nullable Instant attemptStartedAt;

    public Usage attemptUsage = Usage.NONE;
    public @Nullable String conversationId;
    public @Nullable String resumedConversationId;
    public Usage earlierUsage = Usage.NONE;

    public Approval.@Nullable State approval;
    public List<GrantOption> options = List.of();
    public @Nullable Held held;
    public @Nullable String rerunId;
    public @Nullable String retryOf;
    public List<Grant> grants = List.of();

    /** What this run and its predecessors were granted, to be offered again. */
    public List<GrantOption> grantedSoFar = List.of();

    /** Where the worktree is, was or will be. Grants name this path, so it is kept. */
    public @Nullable String worktree;

    public boolean hasWorktree;

    /** Where the agent ran. */
    public @Nullable String directory;

    /** The task whose changes this one starts from. */
    public @Nullable String continues;

    public @Nullable String frozen;
    public List<Change> changes = List.of();
    public List<String> outOfScope = List.of();
    public @Nullable Checked verification;
    public @Nullable Step unsettled;
    public @Nullable String branch;
    public @Nullable Instant appliedAt;
    public @Nullable Instant discardedAt;

    public boolean imported;

    /** Whether this task's grants answer refusals that were imported. */
    public boolean grantsImported;

    public boolean verifyUntrusted;

    /** The fields that a later version added, which are written back as they were read. */
    Map<String, JsonNode> laterFields = Map.of();

    public TaskRecord(String id, Instant createdAt, TaskRequest request, TaskRequest maskedRequest) {
        this.id = id;
        this.createdAt = createdAt;
        this.request = request;
        this.maskedRequest = maskedRequest;
    }

    /** The profile that ran last or will run first, as it was at submission. */
    public Profile submittedProfile() {
        return candidates.stream()
                .filter(profile -> profile.name().equals(agent))
                .findFirst()
                .orElse(candidates.get(0));
    }

    public Usage usage() {
        return attempts.stream().map(Tried::usage).reduce(attemptUsage, Usage::plus);
    }

    /** The held call that nobody has answered yet. */
    public Optional<Held> waiting() {
        return Optional.ofNullable(held).filter(call -> call.allowed() == null && status == TaskStatus.RUNNING);
    }

    public boolean needsDecision() {
        return approval == Approval.State.PENDING || waiting().isPresent();
    }

    public boolean hasUnappliedWork() {
        boolean hasWork = !changes.isEmpty()
                || (hasWorktree && frozen == null)
                || attempts.stream().anyMatch(attempt -> attempt.commit().isPresent());
        return hasWork && appliedAt == null && discardedAt == null;
    }

    /** Whether the task has ended with a worktree whose changes could not be frozen. */
    public boolean awaitsFreeze() {
        return status.isFinished() && hasWorktree && frozen == null && appliedAt == null && discardedAt == null;
    }

    /** Records that the workspace has moved. Owned paths that name its old place move with it. */
    public void moveTo(Path workspace) {
        Path old = request.workspace();
        List<String> owns = request.owns().stream()
                .map(owned -> new File(owned).isAbsolute()
                        ? workspace.resolve(old.relativize(Path.of(owned))).toString()
                        : owned)
                .toList();
        request = request.toBuilder().workspace(workspace).owns(owns).build();
        maskedRequest =
                maskedRequest.toBuilder().workspace(workspace).owns(owns).build();
    }

    /** The verify command, if there is one that the owner gave or agreed to. */
    public Optional<String> trustedVerify() {
        return verifyUntrusted ? Optional.empty() : request.verify();
    }

    public void warn(String warning) {
        if (!warnings.contains(warning)) {
            warnings = Stream.concat(warnings.stream(), Stream.of(warning)).toList();
        }
    }

    public void end(TaskStatus status, @Nullable Failure failure) {
        this.status = status;
        this.failure = failure;
        this.retryable = false;
    }

    public void fail(Failure.Cause cause, String message) {
        end(TaskStatus.FAILED, new Failure(cause, message));
    }

    /** The public view of this record, which must not be changed afterwards. */
    public Task view() {
        return new TaskView(this);
    }
}
