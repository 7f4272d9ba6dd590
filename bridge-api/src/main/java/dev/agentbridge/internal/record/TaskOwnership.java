package dev.agentbridge.internal.record;

import dev.agentbridge.internal.store.Lease;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Knows which tasks this bridge is working on, and which tasks nobody is working on any more. Thread-safe. */
public final class TaskOwnership {
    private final Lease lease;
    private final Set<String> claimed = ConcurrentHashMap.newKeySet();

    public TaskOwnership(Lease lease) {
        this.lease = lease;
    }

    /** The name to put on a record for which this bridge becomes responsible. */
    public String takeLease() {
        return lease.take();
    }

    /** Notes that this bridge has queued the task, runs it, recovers it or holds its lock. Returns false if that was noted already. */
    public boolean claim(String taskId) {
        return claimed.add(taskId);
    }

    public void release(String taskId) {
        claimed.remove(taskId);
    }

    public boolean isClaimed(String taskId) {
        return claimed.contains(taskId);
    }

    /** Whether the responsible process has died, or is this one and has given up a step that it could not store or finish. */
    public boolean isAbandoned(TaskRecord task) {
        String supervisor = task.lifecycle().supervisor();
        return (supervisor.equals(lease.name()) && !isClaimed(task.id())) || !lease.isAlive(supervisor);
    }
}
