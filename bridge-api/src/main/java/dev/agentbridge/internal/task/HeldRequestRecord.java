package dev.agentbridge.internal.task;

import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A call that a running agent is held on. Immutable.
 *
 * @param allowed the owner's answer, or null until there is one
 */
public record HeldRequestRecord(
        String id,
        Refusal call,
        String detail,
        GrantOption option,
        Instant expiresAt,
        @Nullable Boolean allowed) implements HeldRequest {
    public boolean isAnswered() {
        return allowed != null;
    }

    public boolean isAllowed() {
        return Boolean.TRUE.equals(allowed);
    }

    /** The refusal that remains when the call is not allowed. */
    public Refusal asRefusal() {
        return isAnswered() ? call.withReason(Refusal.Reason.DECLINED) : call;
    }

    HeldRequestRecord answered(boolean allow) {
        return new HeldRequestRecord(id, call, detail, option, expiresAt, allow);
    }
}
