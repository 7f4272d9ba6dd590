package dev.agentbridge.internal.os;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;

/**
 * Finds the processes that provably belong to one task: those that carry its marker, are known by pid and start time, descend
 * from one of these, or are in a session that one of these led.
 */
final class LinuxProcessSearch implements ProcessTable.Search {
    private final String marker;
    private final LongPredicate belongsElsewhere;
    private final boolean rootsLeadSessions;
    private final Set<String> known = new HashSet<>();
    private final Set<Long> sessions = new HashSet<>();

    /** These cannot be the task's, so a scan that follows at once need not read them again. */
    private final Set<Long> olderThanRoot = new HashSet<>();

    private long notBefore;

    LinuxProcessSearch(String marker, LongPredicate belongsElsewhere, boolean rootsLeadSessions) {
        this.marker = marker;
        this.belongsElsewhere = belongsElsewhere;
        this.rootsLeadSessions = rootsLeadSessions;
    }

    @Override
    public String addRoot(ProcessHandle root) {
        Optional<LinuxProcess> found = LinuxProcess.of(root.pid());
        found.ifPresent(process -> known.add(process.identity()));
        // If the root has ended already, what it started is at least no older than this JVM.
        notBefore = found.or(() -> LinuxProcess.of(ProcessHandle.current().pid()))
                .map(LinuxProcess::started)
                .orElse(0L);
        if (rootsLeadSessions) {
            sessions.add(root.pid());
        }
        return found.map(LinuxProcess::sharedIdentity).orElse(Long.toString(root.pid()));
    }

    @Override
    public void addKnown(String identity) {
        LinuxProcess.localIdentity(identity).ifPresent(known::add);
    }

    @Override
    public Map<ProcessHandle, String> findLiving() {
        long self = ProcessHandle.current().pid();
        List<LinuxProcess> others = new ArrayList<>();
        for (long pid : LinuxProcess.pids()) {
            boolean candidate = pid != self && !olderThanRoot.contains(pid) && !belongsElsewhere.test(pid);
            LinuxProcess proc = candidate ? LinuxProcess.of(pid).orElse(null) : null;
            if (proc != null && proc.started() < notBefore) {
                olderThanRoot.add(pid);
            } else if (proc != null && !proc.zombie()) {
                others.add(proc);
            }
        }
        // An empty session's id can be given to a stranger, so it is forgotten.
        sessions.retainAll(others.stream().map(LinuxProcess::session).collect(toSet()));
        Map<Long, LinuxProcess> members = new HashMap<>();
        List<LinuxProcess> found = others.stream()
                .filter(proc ->
                        known.contains(proc.identity()) || sessions.contains(proc.session()) || proc.carries(marker))
                .toList();
        while (!found.isEmpty()) {
            for (LinuxProcess member : found) {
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
        for (LinuxProcess member : members.values()) {
            // A handle checks the start time before it signals. The second look proves that it is our process's.
            ProcessHandle.of(member.pid())
                    .filter(handle -> LinuxProcess.of(member.pid())
                            .filter(now -> now.started() == member.started())
                            .isPresent())
                    .ifPresent(handle -> named.put(handle, member.name()));
        }
        if (!named.isEmpty()) {
            // A pause follows, in which one of these pids could be reused.
            olderThanRoot.clear();
        }
        return named;
    }
}
