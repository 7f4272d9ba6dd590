package dev.agentbridge.internal.os;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;

/** Finds the processes that belong to a task. Thread-safe. */
public interface ProcessTable {
    /** The variable in which a task's processes inherit its marker. */
    String MARKERS = "AGENT_BRIDGE_TASKS";

    /** The words that start a command as the leader of a new session; none where that cannot be done. */
    List<String> newSession();

    /**
     * How often a running task's processes must be looked for, because some lose every sign of where they belong once
     * their parent has ended. Empty if one search at the end finds them all.
     */
    Optional<Duration> lookEvery();

    /** Names a process to other JVMs in such a way that a reused pid is never taken for it. It is fit for a file's name. */
    String identityOf(ProcessHandle process);

    /**
     * Starts a search.
     *
     * @param marker a text that the task's processes inherit in {@link #MARKERS}
     * @param belongsElsewhere accepts the pids that are known to be another task's
     */
    Search search(String marker, LongPredicate belongsElsewhere);

    /** Whether this process descends from one that carries the marker, or from one with an identity among these. */
    boolean isRunningUnder(String marker, List<String> identities);

    /** A search for one task's processes, which remembers what it has found. Thread-safe. */
    interface Search {
        /** Adds a process that this JVM has just started. */
        void addRoot(ProcessHandle root);

        /** Adds a process by the identity that another JVM has for it. */
        void addKnown(String identity);

        /** Takes back an {@link #addKnown}. */
        void forget(String identity);

        /** The task's living processes, each with its program's name. */
        Map<ProcessHandle, String> findLiving();
    }
}
