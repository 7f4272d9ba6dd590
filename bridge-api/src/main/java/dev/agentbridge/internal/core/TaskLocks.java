package dev.agentbridge.internal.core;

import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.store.TaskRecord;
import java.util.function.Function;

/** Lets one caller at a time, in any process, work on an ended task's changes. Thread-safe. */
final class TaskLocks {
    private final Host host;

    TaskLocks(Host host) {
        this.host = host;
    }

    /** Runs work under the task's lock, on the record as it is by then. */
    <T> T holding(String id, Patience patience, Function<TaskRecord, T> work) {
        return FileMutex.holding(host.state().taskLock(id), "another command on task " + id, patience, () -> {
            // Tells this bridge's recovery that an unfinished step in the record is being worked on.
            boolean marked = host.supervising().add(id);
            try {
                return work.apply(host.records().get(id));
            } finally {
                if (marked) {
                    host.supervising().remove(id);
                }
            }
        });
    }
}
