package dev.agentbridge.internal.process;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Platform;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The processes that provably belong to one task: those that carry its marker, are known by pid and start time, descend
 * from one of these, or are in a session that one of these led. Not thread-safe.
 */
final class ProcessTree {
    private static final Duration TIME_TO_EXIT = Duration.ofSeconds(2);
    private static final Duration TIME_TO_DIE = Duration.ofSeconds(5);

    private final String marker;
    private final LongPredicate belongsElsewhere;
    private final Set<String> known = new HashSet<>();
    private final Set<Long> sessions = new HashSet<>();
    private final Set<ProcessHandle> handles = new HashSet<>();
    // Older than the root, so a look that follows at once need not read them again.
    private final Set<Long> elders = new HashSet<>();
    private long notBefore;

    ProcessTree(String marker, LongPredicate belongsElsewhere) {
        this.marker = marker;
        this.belongsElsewhere = belongsElsewhere;
    }

    /** Adds a process that this JVM has just started. */
    void addRoot(ProcessHandle root, @Nullable Proc proc, boolean leadsSession) {
        handles.add(root);
        if (proc != null) {
            known.add(proc.identity());
            notBefore = proc.started();
        } else {
            // It has ended already, but what it started is at least no older than this JVM.
            notBefore =
                    Proc.of(ProcessHandle.current().pid()).map(Proc::started).orElse(0L);
        }
        if (leadsSession) {
            sessions.add(root.pid());
        }
    }

    void addKnown(String identity) {
        known.add(identity);
    }

    /** Asks every member to stop, kills those that do not, and describes any that survive. */
    List<String> stop() {
        long start = System.nanoTime();
        Set<ProcessHandle> asked = new HashSet<>();
        // A process that forks and exits can slip between one look and the next, so two in a row must be empty.
        int emptyScans = 0;
        while (emptyScans < 2) {
            Map<ProcessHandle, String> members = Platform.HAS_PROC ? scanProc() : scanHandles();
            if (members.isEmpty()) {
                emptyScans++;
                continue;
            }
            emptyScans = 0;
            elders.clear();
            long elapsed = System.nanoTime() - start;
            if (elapsed > TIME_TO_EXIT.plus(TIME_TO_DIE).toNanos()) {
                return members.entrySet().stream()
                        .map(member -> member.getKey().pid() + " (" + member.getValue() + ")")
                        .toList();
            }
            for (ProcessHandle member : members.keySet()) {
                if (elapsed > TIME_TO_EXIT.toNanos()) {
                    member.destroyForcibly();
                } else if (asked.add(member)) {
                    member.destroy();
                }
            }
            Platform.pause(Duration.ofMillis(20));
        }
        return List.of();
    }

    private Map<ProcessHandle, String> scanProc() {
        long self = ProcessHandle.current().pid();
        List<Proc> others = new ArrayList<>();
        for (long pid : Proc.pids()) {
            boolean candidate = pid != self && !elders.contains(pid) && !belongsElsewhere.test(pid);
            Proc proc = candidate ? Proc.of(pid).orElse(null) : null;
            if (proc != null && proc.started() < notBefore) {
                elders.add(pid);
            } else if (proc != null && !proc.zombie()) {
                others.add(proc);
            }
        }
        // A session's number stays taken only while it has a member.
        sessions.retainAll(others.stream().map(Proc::session).collect(toSet()));
        Map<Long, Proc> members = new HashMap<>();
        List<Proc> found = others.stream()
                .filter(proc ->
                        known.contains(proc.identity()) || sessions.contains(proc.session()) || proc.carries(marker))
                .toList();
        while (!found.isEmpty()) {
            for (Proc member : found) {
                members.put(member.pid(), member);
                known.add(member.identity());
                if (member.session() == member.pid()) {
                    sessions.add(member.pid());
                }
            }
            found = others.stream()
                    .filter(proc -> !members.containsKey(proc.pid())
                            && (members.containsKey(proc.parent()) || sessions.contains(proc.session())))
                    .toList();
        }
        Map<ProcessHandle, String> named = new HashMap<>();
        for (Proc member : members.values()) {
            // A handle checks the start time before it signals; the second look proves that it was taken of our
            // process.
            ProcessHandle.of(member.pid())
                    .filter(handle -> Proc.of(member.pid())
                            .filter(now -> now.started() == member.started())
                            .isPresent())
                    .ifPresent(handle -> named.put(handle, member.name()));
        }
        return named;
    }

    private Map<ProcessHandle, String> scanHandles() {
        handles.removeIf(handle -> !handle.isAlive());
        handles.addAll(handles.stream().flatMap(ProcessHandle::descendants).toList());
        return handles.stream()
                .collect(Collectors.toMap(
                        handle -> handle, handle -> handle.info().command().orElse("unknown")));
    }
}
