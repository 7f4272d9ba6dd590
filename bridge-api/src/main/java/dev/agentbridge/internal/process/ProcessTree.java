package dev.agentbridge.internal.process;

import dev.agentbridge.internal.os.Platform;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Stops all the processes of one task. */
final class ProcessTree {
    private static final Duration TIME_TO_EXIT = Duration.ofSeconds(2);
    private static final Duration TIME_TO_DIE = Duration.ofSeconds(5);

    private ProcessTree() {}

    /** Asks every process that the search finds to stop, kills those that do not, and describes any that survive. */
    static List<String> stop(Supplier<Map<ProcessHandle, String>> search) {
        return stop(search, Set.of());
    }

    /** Like {@link #stop(Supplier)}, but some processes are not asked, and are only killed if the time runs out. */
    static List<String> stop(Supplier<Map<ProcessHandle, String>> search, Set<ProcessHandle> notToAsk) {
        long start = System.nanoTime();
        Set<ProcessHandle> asked = new HashSet<>(notToAsk);
        // A process that forks and exits can slip between one look and the next, so two in a row must be empty.
        int emptyScans = 0;
        boolean killed = false;
        while (emptyScans < 2) {
            Map<ProcessHandle, String> members = search.get();
            if (members.isEmpty()) {
                emptyScans++;
                continue;
            }
            emptyScans = 0;

            long elapsed = System.nanoTime() - start;
            // However slow the looks are, it gives up only after it has tried to kill.
            if (killed && elapsed > TIME_TO_EXIT.plus(TIME_TO_DIE).toNanos()) {
                return members.entrySet().stream()
                        .map(member -> member.getKey().pid() + " (" + member.getValue() + ")")
                        .toList();
            }
            killed = elapsed > TIME_TO_EXIT.toNanos();
            for (ProcessHandle member : members.keySet()) {
                if (killed) {
                    member.destroyForcibly();
                } else if (asked.add(member)) {
                    member.destroy();
                }
            }
            Platform.pause(Duration.ofMillis(20));
        }
        return List.of();
    }

    static List<String> warningsAbout(List<String> survivors) {
        return survivors.stream()
                .map(survivor -> "a process of this task could not be stopped: " + survivor)
                .toList();
    }
}
