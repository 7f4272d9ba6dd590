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
        return process.pid() + "-" + startOf(process);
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

    private static long startOf(ProcessHandle process) {
        return Platform.startOf(process).orElse(0L);
    }

    private final class DescendantSearch implements Search {
        private final Map<ProcessHandle, Long> startByMember = new HashMap<>();

        @Override
        public synchronized void addRoot(ProcessHandle root) {
            startByMember.put(root, startOf(root));
        }

        @Override
        public void addKnown(String identity) {
            Platform.processNamedIn(identity)
                    .filter(process -> identityOf(process).equals(identity))
                    .ifPresent(this::addRoot);
        }

        @Override
        public synchronized Map<ProcessHandle, String> findLiving() {
            // The children of a member that has ended are taken over now or never, since its pid will be reused. One
            // that has
            // a living parent shows that this has happened already.
            for (ProcessHandle member : List.copyOf(startByMember.keySet())) {
                if (!member.isAlive()) {
                    member.children().filter(child -> child.parent().isEmpty()).forEach(this::addRoot);
                    startByMember.remove(member);
                }
            }
            Set<ProcessHandle> covered = new HashSet<>();
            for (Map.Entry<ProcessHandle, Long> member :
                    Map.copyOf(startByMember).entrySet()) {
                if (covered.add(member.getKey())) {
                    member.getKey()
                            .descendants()
                            .filter(found -> covered.add(found) && startOf(found) >= member.getValue())
                            .forEach(this::addRoot);
                }
            }
            return startByMember.keySet().stream()
                    .collect(Collectors.toMap(
                            member -> member, member -> member.info().command().orElse("unknown")));
        }
    }
}
