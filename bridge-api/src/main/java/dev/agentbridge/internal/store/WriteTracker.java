package dev.agentbridge.internal.store;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * Knows which records have been written or deleted during a <em>period</em>, without looking at them all. A period is named after
 * a time in the past, which the records' folder is given as its modification time. Each tracked write notes its id and then puts
 * that time back. Any other change to the folder, by an older version, a person or a write that was cut short, leaves another
 * time, and so ends the period. Thread-safe.
 *
 * @param periods the folder in which the current period has a folder of ids
 */
public record WriteTracker(Path records, Path periods) {
    private static final Duration WELL_BEFORE_ANY_WRITE = Duration.ofMinutes(1);

    interface Write {
        void run() throws IOException;
    }

    /** Without the store's lock, this is also empty while a write is under way. */
    public Optional<String> period() {
        String prefix = records.toFile().lastModified() + "-";
        return Disk.names(periods).stream()
                .filter(name -> name.startsWith(prefix))
                .findFirst();
    }

    /** Ends the current period and returns a new one. The caller holds the store's lock. */
    public String beginPeriod() throws IOException {
        Trash.removeNow(periods);
        Files.setLastModifiedTime(
                records,
                FileTime.from(Instant.now().minus(WELL_BEFORE_ANY_WRITE).truncatedTo(ChronoUnit.MILLIS)));
        String period = records.toFile().lastModified() + "-" + Disk.randomId();
        Disk.directory(periods.resolve(period));
        Disk.syncDirectory(periods);
        return period;
    }

    /** The ids that were written. They are complete only if the period is still the current one afterwards. */
    public List<String> writtenIn(String period) {
        return Disk.names(periods.resolve(period));
    }

    /** The caller holds the store's lock. */
    void track(String id, Write write) throws IOException {
        long time = records.toFile().lastModified();
        boolean noted =
                period().filter(period -> note(periods.resolve(period), id)).isPresent();
        write.run();
        if (noted) {
            records.toFile().setLastModified(time);
        }
    }

    private static boolean note(Path period, String id) {
        try {
            if (Disk.create(period.resolve(id))) {
                Disk.syncDirectory(period);
            }
            return true;
        } catch (IOException full) {
            return false;
        }
    }
}
