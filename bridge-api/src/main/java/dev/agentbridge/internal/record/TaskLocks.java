package dev.agentbridge.internal.record;

import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.store.StateDirectory;
import java.util.function.Function;
import java.util.function.Supplier;

/** Lets one caller at a time, in any process, work on an ended task's changes. Thread-safe. */
public record TaskLocks(StateDirectory state, TaskRecords records, TaskOwnership ownership) {

    /** Runs work under the task's lock, on the record as it is by then. */
    public <T> T holding(String id, Patience patience, Function<TaskRecord, T> work) {
        return holdingId(id, patience, () -> {
            // The claim tells this bridge's recovery that an unfinished step in the record is being worked on.
            boolean claimedHere = ownership.claim(id);
            try {
                return work.apply(records.get(id));
            } finally {
                if (claimedHere) {
                    ownership.release(id);
                }
            }
        });
    }

    /** Runs work under the lock of an id that may have no record yet. */
    public <T> T holdingId(String id, Patience patience, Supplier<T> work) {
        return FileMutex.holding(state.taskLock(id), "another command on task " + id, patience, work);
    }
}
