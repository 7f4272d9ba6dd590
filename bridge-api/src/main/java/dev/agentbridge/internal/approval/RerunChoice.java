package dev.agentbridge.internal.approval;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.TaskRequest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What the owner chose for a re-run. Immutable.
 *
 * @param grants none stands for the task's default grants
 * @param continuing whether to start from the refused task's changes and conversation
 * @param remembering whether the grants are kept as rules
 * @param verify the owner's command in place of the recorded one
 * @param waitForApproval the time in place of the recorded one
 */
public record RerunChoice(
        List<Grant> grants,
        boolean continuing,
        boolean remembering,
        Optional<String> verify,
        Optional<Duration> waitForApproval) {
    TaskRequest applyTo(TaskRequest request) {
        TaskRequest.Builder changed = request.toBuilder();
        verify.ifPresent(changed::verify);
        waitForApproval.ifPresent(changed::waitForApproval);
        return changed.build();
    }
}
