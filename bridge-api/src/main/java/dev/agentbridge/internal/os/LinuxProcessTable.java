package dev.agentbridge.internal.os;

import static java.util.stream.Collectors.toSet;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The process table in Linux's {@code /proc}, which also shows each process's session, start time and environment. */
final class LinuxProcessTable implements ProcessTable {
    @Override
    public List<String> newSession() {
        return Stream.of("/usr/bin/setsid", "/bin/setsid")
                .filter(file -> Files.isExecutable(Path.of(file)))
                .limit(1)
                .toList();
    }

    @Override
    public Search search(String marker, LongPredicate belongsElsewhere) {
        return new LinuxProcessSearch(marker, belongsElsewhere, !newSession().isEmpty());
    }

    @Override
    public boolean isRunningUnder(String marker, List<String> identities) {
        Set<String> running = identities.stream()
                .flatMap(identity -> LinuxProcess.localIdentity(identity).stream())
                .collect(toSet());
        Predicate<LinuxProcess> belongs = process -> running.contains(process.identity()) || process.carries(marker);
        Optional<LinuxProcess> next = LinuxProcess.of(ProcessHandle.current().pid());
        while (next.isPresent()) {
            LinuxProcess process = next.get();
            if (belongs.test(process)
                    || LinuxProcess.of(process.session()).filter(belongs).isPresent()) {
                return true;
            }
            next = LinuxProcess.of(process.parent());
        }
        return false;
    }
}
