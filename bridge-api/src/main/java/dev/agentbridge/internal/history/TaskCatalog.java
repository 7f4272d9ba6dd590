package dev.agentbridge.internal.history;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.store.FileTaskStore;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.store.WriteTracker;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lists all tasks in order. For a long history in the bridge's own store it reads a {@link CatalogFile}, and only those records
 * that have been written since. Where the file is missing or cannot be trusted, it is made again, and where it cannot be written,
 * the answer is the same. Thread-safe.
 */
public final class TaskCatalog {
    /** So many records are read as quickly as a catalog is. */
    private static final int FEW = 200;
    /** Two writes this close together may leave the same modification time. */
    private static final Duration COARSEST_FILE_TIME = Duration.ofSeconds(2);

    private final TaskRecords records;
    private final Path file;
    private final Patience patience;
    private volatile CatalogFile known = CatalogFile.NONE;

    public TaskCatalog(TaskRecords records, StateDirectory state, Patience patience) {
        this.records = records;
        this.file = state.cache().resolve("catalog-1");
        this.patience = patience;
    }

    /** Every task, newest first. */
    public List<CatalogEntry> entries() {
        return records.files()
                .flatMap(store -> fromCatalog(store).or(() -> afterRenewal(store)))
                .orElseGet(() -> records.all().stream()
                        .map(task -> CatalogEntry.of(task, 0, true))
                        .toList());
    }

    /** Reads each record when the stream gets to it. One that cannot be read is reported. */
    public Stream<TaskRecord> read(Stream<CatalogEntry> entries) {
        return entries.flatMap(entry -> entry.record().or(() -> records.find(entry.id())).stream());
    }

    private Optional<List<CatalogEntry>> fromCatalog(FileTaskStore store) {
        WriteTracker writes = store.writes();
        String period = periodOf(writes).orElse(null);
        if (period == null) {
            return Optional.empty();
        }
        CatalogFile catalog = known.period().equals(period) ? known : CatalogFile.read(file);
        known = catalog;
        Set<String> outdated = new HashSet<>(writes.writtenIn(period));
        if (!catalog.period().equals(period)
                || outdated.size() > FEW
                || !periodOf(writes).equals(Optional.of(period))) {
            return Optional.empty();
        }
        // A damaged record may have been restored in its place, which the tracker would not see.
        catalog.entries().stream().takeWhile(CatalogEntry::isUnreadable).forEach(entry -> outdated.add(entry.id()));
        List<CatalogEntry> fresh =
                outdated.stream().flatMap(id -> entryOf(id, 0).stream()).toList();
        if (fresh.size() == outdated.size() && fresh.stream().allMatch(catalog::has)) {
            return Optional.of(catalog.entries());
        }
        List<CatalogEntry> entries = new ArrayList<>(catalog.entries());
        entries.removeIf(entry -> outdated.contains(entry.id()));
        entries.addAll(fresh);
        Collections.sort(entries);
        known = new CatalogFile(period, entries);
        return Optional.of(entries);
    }

    private Optional<String> periodOf(WriteTracker writes) {
        return writes.period().or(() -> Files.exists(file) ? underLock(writes::period) : Optional.empty());
    }

    /** Reads the records whose files differ from what the last catalog says, and stores a new one. Empty for a short history. */
    private Optional<List<CatalogEntry>> afterRenewal(FileTaskStore store) {
        if (store.ids().size() <= FEW) {
            return Optional.empty();
        }
        known = CatalogFile.NONE;
        WriteTracker writes = store.writes();
        // A period that another renewal has begun is shared, or the two would keep outdating each other.
        Optional<String> period = underLock(() -> {
            Optional<String> current =
                    writes.period().filter(begun -> writes.writtenIn(begun).size() <= FEW);
            return current.isPresent() ? current : Optional.of(writes.beginPeriod());
        });
        long trustedBefore = System.currentTimeMillis() - COARSEST_FILE_TIME.toMillis();
        Map<String, CatalogEntry> earlier = new HashMap<>();
        CatalogFile.read(file).entries().forEach(entry -> earlier.put(entry.id(), entry));
        List<CatalogEntry> entries = new ArrayList<>();
        for (String id : store.ids()) {
            patience.requireNotStopped("the tasks were listed");
            long writtenAt = store.writtenAt(id);
            Optional.ofNullable(earlier.remove(id))
                    .filter(entry -> entry.writtenAt() == writtenAt && writtenAt != 0)
                    .or(() -> entryOf(id, writtenAt < trustedBefore ? writtenAt : 0))
                    .ifPresent(entries::add);
        }
        Collections.sort(entries);
        period.ifPresent(begun -> save(new CatalogFile(begun, entries)));
        return Optional.of(entries);
    }

    /** Even if its period has ended meanwhile, it spares the next renewal the reading of every record. */
    private void save(CatalogFile catalog) {
        known = catalog;
        try {
            catalog.write(file);
        } catch (IOException full) {
            // Then other processes make their own.
        }
    }

    private Optional<CatalogEntry> entryOf(String id, long writtenAt) {
        try {
            return records.read(id).map(task -> CatalogEntry.of(task, writtenAt, false));
        } catch (BridgeException reportedWhenItIsListed) {
            return Optional.of(CatalogEntry.unreadable(id));
        }
    }

    private interface Step<T> {
        Optional<T> run() throws IOException;
    }

    /** Empty if the state directory is full or read-only. */
    private <T> Optional<T> underLock(Step<T> step) {
        try {
            return records.exclusively(() -> {
                try {
                    return step.run();
                } catch (IOException e) {
                    throw Disk.failure("write", file, e);
                }
            });
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.STORAGE) {
                throw e;
            }
            return Optional.empty();
        }
    }
}
