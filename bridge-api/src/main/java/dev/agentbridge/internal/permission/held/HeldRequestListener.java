package dev.agentbridge.internal.permission.held;

import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;

/** Hears of each request that one of this bridge's agents is held on. It is called on the task's thread, and must return at once. */
public interface HeldRequestListener {
    /** Returns an action that is run once the request has been settled, in whatever way. */
    Runnable onHeld(Task task, HeldRequest request);
}
