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
final class UnixProcessSearch implements ProcessTable.Search {
    private final UnixProcessTable table;
    private final ProcessListing listing;
    private final String marker;
    private final LongPredicate belongsElsewhere;
    private final Set<String> known = new HashSet<>();
    private final Set<Long> sessions = new HashSet<>();

    /** These cannot be the task's, so a scan that follows at once need not read them again. */
    private final Set<Long> olderThanRoot = new HashSet<>();

    private long notBefore;

    UnixProcessSearch(UnixProcessTable table, String marker, LongPredicate belongsElsewhere) {
        this.table = table;
        this.listing = table.listing();
        this.marker = marker;
        this.belongsElsewhere = belongsElsewhere;
    }

    @Override
    public synchronized void addRoot(ProcessHandle root) {
        Optional<Long> started = listing.startOf(root.pid());
        started.ifPresent(time -> known.add(table.identity(root.pid(), time)));
        // If the root has ended already, what it started is at least no older than this JVM.
        notBefore =
                started.or(() -> listing.startOf(ProcessHandle.current().pid())).orElse(0L);
        if (!listing.newSession().isEmpty()) {
            sessions.add(root.pid());
        }
    }

    @Override
    public synchronized void addKnown(String identity) {
        known.add(identity);
        // While it lives, a session with its number can only be its own. That still counts if it ends before the next
        // look.
        Platform.processNamedIn(identity)
                .filter(process -> table.identityOf(process).equals(identity))
                .ifPresent(process -> sessions.add(process.pid()));
    }

    @Override
    public synchronized void forget(String identity) {
        known.remove(identity);
        sessions.removeIf(session -> identity.startsWith(session + "-"));
    }

    @Override
    public synchronized Map<ProcessHandle, String> findLiving() {
        List<ProcessListing.Entry> others = candidates();
        // An empty session's id can be given to a stranger, so it is forgotten.
        sessions.retainAll(others.stream().map(ProcessListing.Entry::session).collect(toSet()));
        Map<Long, ProcessListing.Entry> members = new HashMap<>();
        List<ProcessListing.Entry> found = others.stream()
                .filter(proc -> known.contains(table.identityOf(proc))
                        || sessions.contains(proc.session())
                        || proc.carries().test(marker))
                .toList();
        while (!found.isEmpty()) {
            for (ProcessListing.Entry member : found) {
                members.put(member.pid(), member);
                known.add(table.identityOf(member));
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
        for (ProcessListing.Entry member : members.values()) {
            // A handle checks the start time before it signals. The second look proves that it is our process's.
            ProcessHandle.of(member.pid())
                    .filter(handle -> listing.startOf(member.pid()).equals(Optional.of(member.started())))
                    .ifPresent(handle -> named.put(handle, member.name()));
        }
        if (!named.isEmpty()) {
            // A pause follows, in which one of these pids could be reused.
            olderThanRoot.clear();
        }
        return named;
    }

    private List<ProcessListing.Entry> candidates() {
        long self = ProcessHandle.current().pid();
        ProcessListing.Snapshot now = listing.look();
        List<ProcessListing.Entry> candidates = new ArrayList<>();
        for (long pid : now.pids()) {
            boolean candidate = pid != self && !olderThanRoot.contains(pid) && !belongsElsewhere.test(pid);
            ProcessListing.Entry proc = candidate ? now.find(pid).orElse(null) : null;
            if (proc != null && proc.started() < notBefore) {
                olderThanRoot.add(pid);
            } else if (proc != null && !proc.zombie()) {
                candidates.add(proc);
            }
        }
        return candidates;
    }
}
