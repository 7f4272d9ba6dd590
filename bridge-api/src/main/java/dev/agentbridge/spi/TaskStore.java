package dev.agentbridge.spi;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Subscription;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Keeps task records and append-only logs for any number of threads and processes. Records and log lines are opaque
 * JSON texts that carry their own format version. The default store uses files in the state directory; worktrees and
 * agents' output stay there whichever store is used.
 *
 * <p>Records hold requests with their secrets unmasked, so keep them private. A store belongs to one state directory,
 * whose file locks tell which tasks are still supervised: two that shared it would end each other's tasks as
 * interrupted. Later versions may use more logs and indexes. The bridge never closes a store.
 *
 * <p>Methods throw {@link BridgeException} with {@code STORAGE} when the medium fails.
 */
public interface TaskStore {

    /** The record with this id. */
    Optional<String> read(String id);

    /** The ids of all records, in any order. */
    List<String> ids();

    /** The ids in one index, in any order. After a crash it may hold ids that no longer belong, but it never lacks one. */
    List<String> ids(String index);

    /** The lines of one log, oldest first. */
    List<String> lines(String log);

    /** Runs work while no other thread or process runs any here. Calls may nest. Every write is made inside one. */
    <T> T exclusively(Supplier<T> work);

    /** Writes records and appends lines to one log, durably, and all or nothing even across a crash. */
    void commit(List<Entry> entries, String log, List<String> lines);

    /** Removes a record, also from every index. */
    void delete(String id);

    /**
     * Reports the id of each record that any process commits from now on, or an empty text when some were missed. The
     * listener runs on a thread of the store's and returns quickly.
     */
    Subscription watch(Consumer<String> listener);

    /**
     * A record to write. Immutable.
     *
     * @param id lower-case letters and digits
     * @param document the record
     * @param indexes the only indexes that list it from now on, named in lower-case letters
     */
    record Entry(String id, String document, Set<String> indexes) {
        /** Copies the set. */
        public Entry {
            indexes = Set.copyOf(indexes);
        }
    }
}
