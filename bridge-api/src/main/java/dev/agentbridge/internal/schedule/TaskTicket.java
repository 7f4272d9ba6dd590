package dev.agentbridge.internal.schedule;

import dev.agentbridge.model.Task;
import java.util.concurrent.CompletableFuture;

/** A stored task and its future end, whichever process runs it. Thread-safe. */
public interface TaskTicket {
    String id();

    /** Completes once the end is stored and the listener has had its chance to see it. */
    CompletableFuture<Task> result();

    /** Asks the task to stop, and returns at once. */
    void cancel(String reason);

    /** Gives the task up for a caller who no longer waits. One that this process runs is canceled, and has stopped on return. */
    void abandon();
}
