package dev.agentbridge.internal.os;

import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;

/** Finds the processes that belong to a task. Thread-safe. */
public interface ProcessTable {
    /** The words that start a command as the leader of a new session; none where that cannot be done. */
    List<String> newSession();

    /**
     * Starts a search.
     *
     * @param marker a text that the task's processes inherit in their environment
     * @param belongsElsewhere accepts the pids that are known to be another task's
     */
    Search search(String marker, LongPredicate belongsElsewhere);

    /** Whether this process descends from one that carries the marker, or from one with an identity among these. */
    boolean isRunningUnder(String marker, List<String> identities);

    /** A search for one task's processes, which remembers what it has found. Not thread-safe. */
    interface Search {
        /** Adds a process that this JVM has just started, and returns its identity, which is fit for a file's name. */
        String addRoot(ProcessHandle root);

        /** Adds a process by the identity that another JVM was given for it. */
        void addKnown(String identity);

        /** The task's living processes, each with its program's name. */
        Map<ProcessHandle, String> findLiving();
    }
}
