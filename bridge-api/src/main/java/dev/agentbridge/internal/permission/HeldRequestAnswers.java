package dev.agentbridge.internal.permission;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.HeldRequestRecord;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;

/** The owner's answers to the requests that running agents are held on. Each is checked and stored under the store's lock, and so happens once. Thread-safe. */
public record HeldRequestAnswers(
        TaskRecords records, DecisionGuard guard, ShownRequests shown, RuleKeeper keeper, ConfigSource configs) {

    /** Allows the request with this id or, with none, the waiting request if the owner can be taken to have seen it. */
    public Task allow(Decision.By decider, String id, Optional<String> requestId, HeldRequest.Scope scope) {
        return answer(decider, id, requestId, Optional.of(scope), "");
    }

    /** Declines a request, which is named as for {@link #allow}. The reason may be empty. */
    public Task decline(Decision.By decider, String id, Optional<String> requestId, String reason) {
        return answer(decider, id, requestId, Optional.empty(), reason);
    }

    private Task answer(
            Decision.By decider,
            String id,
            Optional<String> requestId,
            Optional<HeldRequest.Scope> allowed,
            String reason) {
        Decision.Action action = allowed.isPresent() ? Decision.Action.ALLOW : Decision.Action.DECLINE;
        List<Grant> grants = allowed.isPresent() ? List.of(Grant.ONCE) : List.of();
        return guard.decide(
                decider,
                action,
                id,
                grants,
                found -> records.exclusively(() -> {
                    TaskRecord task = records.get(found.id());
                    HeldRequest held =
                            requestId.map(named -> namedRequest(task, named)).orElseGet(() -> impliedRequest(task));
                    HeldRequest.Scope scope = allowed.orElse(HeldRequest.Scope.ONCE);
                    requireOffered(scope, held);
                    String why = reason.isBlank()
                            ? ""
                            : OutputSanitizer.of(configs.latestValid()).message(reason.strip());
                    task.approval()
                            .answerHeld(new HeldRequestRecord.Answer(
                                    allowed.isPresent(), scope == HeldRequest.Scope.RUN, why));
                    DecisionRecord answered = records.decision(action, task.id())
                            .madeBy(decider)
                            .granting(grants, null)
                            .answering(held.id())
                            .noting(held.call()
                                    + (scope == HeldRequest.Scope.RUN ? ", for this run" : "")
                                    + (why.isEmpty() ? "" : ": " + why));
                    keeper.commit(
                            task,
                            List.of(task),
                            answered,
                            scope == HeldRequest.Scope.ALWAYS ? held.rulesToRemember() : List.of());
                    return task.view();
                }));
    }

    private static void requireOffered(HeldRequest.Scope scope, HeldRequest held) {
        if (!held.scopes().contains(scope)) {
            throw new BridgeException(
                    BridgeException.Code.GRANT_REFUSED,
                    "this call cannot be allowed " + (scope == HeldRequest.Scope.RUN ? "for the run" : "for good")
                            + ", since "
                            + (held.option().isWide()
                                    ? "it is wide: it opens far more than the call itself"
                                    : "no rule could allow exactly this")
                            + "; allow it once");
        }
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
