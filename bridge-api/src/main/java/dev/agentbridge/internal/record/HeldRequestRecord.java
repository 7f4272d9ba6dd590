package dev.agentbridge.internal.record;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A call that a running agent is held on. Immutable. */
public record HeldRequestRecord(
        String id,
        Refusal call,
        String detail,
        GrantOption option,
        Instant expiresAt,
        List<Grant> needs,
        List<Rule> rulesToRemember,
        Optional<Answer> answer)
        implements HeldRequest {
    /**
     * The owner's answer.
     *
     * @param lastsForRun whether it also allows the run's later calls that need the same
     * @param reason why the call was declined, masked; may be empty
     */
    public record Answer(boolean isAllowed, boolean lastsForRun, String reason) {}

    public boolean isAnswered() {
        return answer.isPresent();
    }

    public boolean isAllowed() {
        return answer.filter(Answer::isAllowed).isPresent();
    }

    /** The refusal that remains when the call is not allowed. */
    public Refusal asRefusal() {
        return isAnswered() ? call.withReason(Refusal.Reason.DECLINED) : call;
    }

    HeldRequestRecord answered(Answer given) {
        return new HeldRequestRecord(id, call, detail, option, expiresAt, needs, rulesToRemember, Optional.of(given));
    }
}
