package dev.agentbridge;

import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;

/**
 * Answers, on the owner's behalf, the requests of tasks that wait for approval, apart from those that a rule answers. Each request is also in the queue, and
 * the first answer counts.
 *
 * <p>The handler runs on a thread of its own for each request, and may block. It is interrupted when the request is
 * settled in another way. If it throws, the request is left to the queue.
 */
@FunctionalInterface
public interface ApprovalHandler {

    /** Decides about one call. */
    Answer decide(Task task, HeldRequest request) throws InterruptedException;

    /** What a handler can say. */
    enum Answer {
        /** Lets this one call run. */
        ALLOW,
        /** Refuses it for good: it does not become pending. */
        DECLINE,
        /** Leaves it waiting for someone else, until it expires. */
        LEAVE_TO_QUEUE
    }
}
