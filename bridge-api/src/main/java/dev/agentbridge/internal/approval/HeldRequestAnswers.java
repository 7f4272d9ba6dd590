package dev.agentbridge.internal.approval;

import dev.agentbridge.internal.policy.DecisionGuard;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;

/** The owner's answers to the requests that running agents are held on. Each is checked and stored under the store's lock, and so happens once. Thread-safe. */
public final class HeldRequestAnswers {

    private final TaskRecords records;
    private final DecisionGuard guard;
    private final ShownRequests shown;

    public HeldRequestAnswers(TaskRecords records, DecisionGuard guard, ShownRequests shown) {
        this.records = records;
        this.guard = guard;
        this.shown = shown;
    }

    /** Answers the request with this id or, with none, the waiting request if the owner can be taken to have seen it. */
    public Task answer(String id, Optional<String> requestId, boolean allow) {
        String action = allow ? "allow" : "decline";
        List<Grant> grants = allow ? List.of(Grant.ONCE) : List.of();
        return guard.decide(
                action,
                id,
                grants,
                found -> records.exclusively(() -> {
                    TaskRecord task = records.get(found.id());
                    HeldRequest held =
                            requestId.map(named -> namedRequest(task, named)).orElseGet(() -> impliedRequest(task));
                    task.approval().answerHeld(allow);
                    records.commit(
                            List.of(task),
                            records.decision(action, task.id())
                                    .granting(grants, null)
                                    .answering(held.id())
                                    .noting(held.call().toString()));
                    return task.view();
                }));
    }

    private static HeldRequest namedRequest(TaskRecord task, String requestId) {
        if (requestId.isBlank()) {
            throw notNamed(task);
        }
        return task.waitingRequest()
                .filter(waiting -> waiting.id().equals(requestId))
                .orElseThrow(() -> notWaiting("request " + requestId, task));
    }

    private HeldRequest impliedRequest(TaskRecord task) {
        HeldRequest waiting = task.waitingRequest().orElseThrow(() -> notWaiting("the request", task));
        if (!shown.isImplied(task.id(), waiting)) {
            throw notNamed(task);
        }
        return waiting;
    }

    private static BridgeException notNamed(TaskRecord task) {
        return new BridgeException(
                BridgeException.Code.REQUEST_NOT_NAMED,
                "the answer names no request of task " + task.id()
                        + ", and the one that waits may not be the one you saw; look at the approvals again");
    }

    private static BridgeException notWaiting(String request, TaskRecord task) {
        return new BridgeException(
                BridgeException.Code.ALREADY_DECIDED,
                request + " of task " + task.id()
                        + " is not waiting, since it was answered, withdrawn or has expired; look at the approvals again");
    }
}
