package dev.agentbridge.internal.record;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.GrantOption;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a task asks of the owner: one held request at a time while it runs, and one decision about its refusals once it has ended. A
 * second answer or decision throws {@link IllegalStateException}. Not thread-safe.
 */
public final class ApprovalRecord {
    Approval.@Nullable State state;
    List<GrantOption> options = List.of();

    @Nullable
    HeldRequestRecord held;

    @Nullable
    String rerunId;

    ApprovalRecord() {}

    public void hold(HeldRequestRecord request) {
        held = request;
    }

    public void answerHeld(HeldRequestRecord.Answer answer) {
        if (held == null || held.isAnswered()) {
            throw new IllegalStateException("no request waits for an answer");
        }
        held = held.answered(answer);
    }

    public void releaseHeld() {
        held = null;
    }

    /** Puts the task into the queue, where the owner chooses among these options. */
    public void offer(List<GrantOption> offered) {
        requireState(null);
        state = Approval.State.PENDING;
        options = List.copyOf(offered);
    }

    /** Records that the owner declined every refusal during the run, so that nothing is left to decide. */
    public void closeAsDeclined() {
        requireState(null);
        state = Approval.State.DISMISSED;
    }

    public void approve(String newTaskId) {
        requireState(Approval.State.PENDING);
        state = Approval.State.RERUN;
        rerunId = newTaskId;
    }

    public void dismiss() {
        requireState(Approval.State.PENDING);
        state = Approval.State.DISMISSED;
    }

    public boolean isPending() {
        return state == Approval.State.PENDING;
    }

    public Optional<Approval.State> state() {
        return Optional.ofNullable(state);
    }

    public List<GrantOption> options() {
        return options;
    }

    public Optional<HeldRequestRecord> held() {
        return Optional.ofNullable(held);
    }

    public Optional<String> rerunId() {
        return Optional.ofNullable(rerunId);
    }

    private void requireState(Approval.@Nullable State expected) {
        if (state != expected) {
            throw new IllegalStateException("the approval is " + state + ", and not " + expected);
        }
    }
}
