package dev.agentbridge.internal.os;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;

/** The process table as the JDK shows it everywhere. It finds only the descendants of processes that still live. */
final class PortableProcessTable implements ProcessTable {
    @Override
    public List<String> newSession() {
        return List.of();
    }

    @Override
    public Search search(String marker, LongPredicate belongsElsewhere) {
        return new DescendantSearch();
    }

    @Override
    public boolean isRunningUnder(String marker, List<String> identities) {
        // Other processes' environments cannot be read here, and a pid alone may have been reused.
        return false;
    }

    private static final class DescendantSearch implements Search {
        private final Set<ProcessHandle> handles = new HashSet<>();

        @Override
        public String addRoot(ProcessHandle root) {
            handles.add(root);
            return Long.toString(root.pid());
        }

        @Override
        public void addKnown(String identity) {
            // A pid alone may have been reused, and a stranger's process must never be stopped.
        }

        @Override
        public Map<ProcessHandle, String> findLiving() {
            handles.removeIf(handle -> !handle.isAlive());
            handles.addAll(handles.stream().flatMap(ProcessHandle::descendants).toList());
            return handles.stream()
                    .collect(Collectors.toMap(
                            handle -> handle, handle -> handle.info().command().orElse("unknown")));
        }
    }
}
