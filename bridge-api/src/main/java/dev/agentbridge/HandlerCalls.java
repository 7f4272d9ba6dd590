package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.permission.HeldRequestAnswers;
import dev.agentbridge.internal.permission.held.HeldRequestListener;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;

/** Asks the embedder's {@link ApprovalHandler} about each held request, on a thread that is interrupted if the request is settled elsewhere. Thread-safe. */
record HandlerCalls(ApprovalHandler handler, HeldRequestAnswers answers, Executor executor, ProblemReporter problems)
        implements HeldRequestListener {
    @Override
    public Runnable onHeld(Task task, HeldRequest request) {
        // Whoever sets this first wins, so that a thread that is storing its answer is never interrupted.
        AtomicBoolean taken = new AtomicBoolean();
        Runnable call = () -> problems.guard("the approval handler", () -> {
            try {
                ApprovalHandler.Answer answer = requireNonNull(handler.decide(task, request));
                if (answer == ApprovalHandler.Answer.LEAVE_TO_QUEUE || taken.getAndSet(true)) {
                    return;
                }
                if (answer == ApprovalHandler.Answer.ALLOW) {
                    answers.allow(Decision.By.HANDLER, task.id(), Optional.of(request.id()), HeldRequest.Scope.ONCE);
                } else {
                    answers.decline(Decision.By.HANDLER, task.id(), Optional.of(request.id()), "");
                }
            } catch (InterruptedException settledElsewhere) {
                Thread.currentThread().interrupt();
            }
        });
        FutureTask<Boolean> asking = new FutureTask<>(call, true);
        executor.execute(asking);
        return () -> asking.cancel(!taken.getAndSet(true));
    }
}
