package dev.agentbridge.internal.os;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The processes of Windows. They show no environment and no session, but each keeps its parent's pid after that has ended. */
final class WindowsProcessTable implements ProcessTable {
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(250);
    private static final Duration A_MOMENT = Duration.ofSeconds(1);

    @Override
    public List<String> newSession() {
        return List.of();
    }

    @Override
    public Optional<Duration> lookEvery() {
        return Optional.of(BETWEEN_LOOKS);
    }

    @Override
    public String identityOf(ProcessHandle process) {
        return identity(process, startOf(process));
    }

    @Override
    public Search search(String marker, LongPredicate belongsElsewhere) {
        return new DescendantSearch();
    }

    @Override
    public boolean isRunningUnder(String marker, List<String> identities) {
        return !identities.isEmpty()
                && Stream.iterate(
                                ProcessHandle.current(),
                                Objects::nonNull,
                                process -> process.parent().orElse(null))
                        .map(this::identityOf)
                        .anyMatch(identities::contains);
    }

    private static String identity(ProcessHandle process, long start) {
        return process.pid() + "-" + start;
    }

    private static long startOf(ProcessHandle process) {
        return Platform.startOf(process).orElse(0L);
    }

    private static final class DescendantSearch implements Search {
        private final Map<ProcessHandle, Long> startByMember = new HashMap<>();

        @Override
        public synchronized void addRoot(ProcessHandle root) {
            // A root that has ended already was started only a moment ago.
            startByMember.put(
                    root, Platform.startOf(root).orElseGet(() -> System.currentTimeMillis() - A_MOMENT.toMillis()));
        }

        @Override
        public synchronized void addKnown(String identity) {
            Platform.processNamedIn(identity).ifPresent(process -> {
                long start = startOf(process);
                if (start > 0 && identity.equals(identity(process, start))) {
                    startByMember.put(process, start);
                }
            });
        }

        @Override
        public synchronized void forget(String identity) {
            startByMember.entrySet().removeIf(member -> identity.equals(identity(member.getKey(), member.getValue())));
        }

        @Override
        public synchronized Map<ProcessHandle, String> findLiving() {
            // The children of a member that has ended are taken over now or never, since its pid will be reused.
            // One that has a living parent shows that this has happened already.
            Map.copyOf(startByMember).forEach((member, start) -> {
                if (!member.isAlive()) {
                    adopt(
                            member.children()
                                    .filter(child -> child.parent().isEmpty())
                                    .toList(),
                            start);
                    startByMember.remove(member);
                }
            });
            Set<ProcessHandle> covered = new HashSet<>();
            Map.copyOf(startByMember).forEach((member, start) -> {
                List<ProcessHandle> found =
                        covered.add(member) ? member.descendants().toList() : List.of();
                // For a pid whose process has ended, the JDK also finds the orphans of strangers that once had it.
                if (member.isAlive()) {
                    covered.addAll(found);
                    adopt(found, start);
                }
            });
            return startByMember.keySet().stream()
                    .collect(Collectors.toMap(
                            member -> member, member -> member.info().command().orElse("unknown")));
        }

        private void adopt(List<ProcessHandle> processes, long notBefore) {
            for (ProcessHandle process : processes) {
                Platform.startOf(process)
                        .filter(start -> start >= notBefore)
                        .ifPresent(start -> startByMember.put(process, start));
            }
        }
    }
}
