package dev.agentbridge.internal.os;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/** The processes of Linux or macOS, which show their session, start time and environment. */
record UnixProcessTable(ProcessListing listing) implements ProcessTable {
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);

    @Override
    public List<String> newSession() {
        return listing.newSession();
    }

    @Override
    public Optional<Duration> lookEvery() {
        return listing.showsEveryEnvironment() ? Optional.empty() : Optional.of(BETWEEN_LOOKS);
    }

    @Override
    public String identityOf(ProcessHandle process) {
        return identity(process.pid(), listing.startOf(process.pid()).orElse(0L));
    }

    @Override
    public Search search(String marker, LongPredicate belongsElsewhere) {
        return new UnixProcessSearch(this, marker, belongsElsewhere);
    }

    @Override
    public boolean isRunningUnder(String marker, List<String> identities) {
        Predicate<ProcessListing.Entry> belongs = process ->
                identities.contains(identityOf(process)) || process.carries().test(marker);
        ProcessListing.Snapshot now = listing.look();
        Optional<ProcessListing.Entry> next = now.find(ProcessHandle.current().pid());
        while (next.isPresent()) {
            ProcessListing.Entry process = next.get();
            if (belongs.test(process)
                    || now.find(process.session()).filter(belongs).isPresent()) {
                return true;
            }
            next = process.parent() == 0 ? Optional.empty() : now.find(process.parent());
        }
        return false;
    }

    String identityOf(ProcessListing.Entry process) {
        return identity(process.pid(), process.started());
    }

    String identity(long pid, long started) {
        return pid + "-" + started + "." + listing.scope();
    }
}
