package dev.agentbridge.internal.os;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Where a Unix system lists its processes. Thread-safe. */
interface ProcessListing {
    /**
     * One process. A pid can be reused; a pid with its start time cannot.
     *
     * @param session the leader of its session or, where sessions are not listed, of its process group
     * @param carries tells whether the environment that it started with has a marker in it
     */
    record Entry(
            long pid,
            long parent,
            long session,
            long started,
            boolean zombie,
            String name,
            Predicate<String> carries) {}

    /** One look at the processes. */
    interface Snapshot {
        List<Long> pids();

        Optional<Entry> find(long pid);
    }

    Snapshot look();

    /** When the process that now has this pid started, in the unit of {@link Entry#started}. */
    Optional<Long> startOf(long pid);

    /** Tells apart the boots and containers in which the same pid and start time could recur. */
    String scope();

    /** Whether the environment of every process of this user can be read. */
    boolean showsEveryEnvironment();

    /** See {@link ProcessTable#newSession}. */
    List<String> newSession();
}
