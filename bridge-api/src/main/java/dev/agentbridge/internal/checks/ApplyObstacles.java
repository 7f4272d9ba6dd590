package dev.agentbridge.internal.checks;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.record.ChangeRecord;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.VerificationRecord;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Evidence;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Verification;
import java.util.ArrayList;
import java.util.List;

/** The reasons against an apply that a task's record shows, before git is asked. */
public final class ApplyObstacles {
    private ApplyObstacles() {}

    /** The part is empty for an apply of everything. What the checks said of the whole says nothing about a part. */
    public static List<Obstacle> of(TaskRecord task, ApplyOptions options, List<String> part, long mostFiles) {
        ChangeRecord changes = task.changes();
        if (changes.isApplied()) {
            return List.of(Obstacle.of(Obstacle.Kind.ALREADY_APPLIED, "the task was applied already"));
        }
        if (changes.isDiscarded()) {
            return List.of(Obstacle.of(Obstacle.Kind.DISCARDED, "the task was discarded; delegate it again"));
        }
        List<Obstacle> obstacles = new ArrayList<>();
        if (task.status() != TaskStatus.COMPLETED) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.NOT_COMPLETED,
                    "the task did not complete (" + Json.name(task.status()) + "); finish its work in a follow-up task",
                    Remedy.FOLLOW_UP));
        } else if (changes.files().isEmpty()) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.NO_CHANGES,
                    task.runsInPlace()
                            ? "the task ran in place, so there is nothing to apply"
                            : "the task changed nothing"));
        }
        int files = part.isEmpty() ? changes.files().size() : part.size();
        if (files > mostFiles) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.LIMIT,
                    files + " files changed, past the limit of " + mostFiles + "; raise limits.apply_files"));
        }
        if (options.verify().isEmpty() && task.origin().verifyUntrusted()) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.VERIFY_UNTRUSTED,
                    "the verify command came from an imported file; to agree to it, give it as your own verify command: "
                            + task.maskedRequest()
                                    .verify()
                                    .filter(SafeText::canBePasted)
                                    .map(SafeText::wordToPaste)
                                    .orElse("read it in the task's request, since it cannot be quoted here"),
                    Remedy.GIVE_VERIFY));
        } else if (options.verify().isEmpty() && part.isEmpty()) {
            changes.verification()
                    .filter(result -> !result.passed())
                    .ifPresent(failed -> obstacles.add(verifyFailed(failed)));
        }
        if (!obstacles.isEmpty() && part.isEmpty()) {
            if (!changes.outOfScope().isEmpty()) {
                obstacles.add(new Obstacle(
                        Obstacle.Kind.OUT_OF_SCOPE,
                        "the task does not own these paths",
                        changes.outOfScope(),
                        List.of()));
            }
            if (!changes.conflicts().isEmpty()) {
                obstacles.add(new Obstacle(
                        Obstacle.Kind.CONFLICT,
                        "these files still hold conflict markers",
                        changes.conflicts(),
                        List.of()));
            }
        }
        return obstacles;
    }

    public static Obstacle verifyFailed(Verification failed) {
        return Obstacle.of(
                Obstacle.Kind.VERIFY_FAILED,
                "the verify command " + VerificationRecord.describe(failed, "fix that in a follow-up task"),
                Remedy.FOLLOW_UP);
    }

    public static Obstacle verifyFailedOnCheckout(Verification failed, boolean isPart) {
        return Obstacle.of(
                Obstacle.Kind.VERIFY_FAILED,
                isPart
                        ? "with only this part in the checkout, "
                                + VerificationRecord.describe(
                                        failed, "choose another part, or fix that in a follow-up task")
                        : "combined with the checkout as it is now, "
                                + VerificationRecord.describe(
                                        failed, "merge the task onto HEAD, and have that fixed there"),
                isPart ? Remedy.FOLLOW_UP : Remedy.MERGE_ONTO_HEAD);
    }

    /** What a review has against an apply, given the concerns that are still open. */
    public static List<Obstacle> of(Evidence evidence, List<Concern> open) {
        List<Obstacle> obstacles = new ArrayList<>();
        if (!evidence.failsWithoutChange().orElse(true)) {
            obstacles.add(Obstacle.of(
                    Obstacle.Kind.NOT_PROVED,
                    "the verify command also passes without these changes; have a follow-up task add a test that covers them",
                    Remedy.FOLLOW_UP));
        }
        for (Concern concern : open) {
            boolean isCheck = concern.kind() == Concern.Kind.CHECK;
            obstacles.add(new Obstacle(
                    isCheck ? Obstacle.Kind.CHECK_CONCERN : Obstacle.Kind.SECRET_CONCERN,
                    SafeText.line(concern.message()) + "; read these changes, and accept that if it is right",
                    concern.paths(),
                    List.of(isCheck ? Remedy.ACCEPT_CHECK : Remedy.ACCEPT_SECRET)));
        }
        return obstacles;
    }
}
