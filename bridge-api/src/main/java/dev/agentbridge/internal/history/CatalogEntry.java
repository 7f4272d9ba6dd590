package dev.agentbridge.internal.history;

import dev.agentbridge.internal.record.TaskRecord;
import java.time.Instant;
import java.util.Optional;

/**
 * What is enough of a task to put it in order, and to tell whether its record is worth reading.
 *
 * @param settledAt when it ended, in epoch seconds, if it is not {@linkplain #isOpen open}
 * @param writtenAt when its record was written, or 0 if that cannot tell a later write apart
 * @param record the record, if that is at hand
 */
public record CatalogEntry(
        String id, Instant createdAt, long sequence, long settledAt, long writtenAt, Optional<TaskRecord> record)
        implements Comparable<CatalogEntry> {
    private static final long OPEN = Long.MAX_VALUE;

    static CatalogEntry of(TaskRecord task, long writtenAt, boolean keepsRecord) {
        boolean isOpen = task.needsDecision()
                || task.hasUnappliedWork()
                || task.changes().hasWorktree();
        return new CatalogEntry(
                task.id(),
                task.createdAt(),
                task.lifecycle().sequence(),
                task.lifecycle()
                        .endedAt()
                        .filter(end -> !isOpen)
                        .map(Instant::getEpochSecond)
                        .orElse(OPEN),
                writtenAt,
                Optional.of(task).filter(any -> keepsRecord));
    }

    static CatalogEntry unreadable(String id) {
        return new CatalogEntry(id, Instant.MAX, 0, OPEN, 0, Optional.empty());
    }

    boolean isUnreadable() {
        return createdAt.equals(Instant.MAX);
    }

    /** Whether the task has yet to end, needs a decision, or holds unapplied work or a worktree. */
    public boolean isOpen() {
        return settledAt == OPEN;
    }

    public boolean isSettledAfter(Instant moment) {
        return !isOpen() && settledAt > moment.getEpochSecond();
    }

    /** The newer task comes first. */
    @Override
    public int compareTo(CatalogEntry other) {
        int byTime = other.createdAt.compareTo(createdAt);
        return byTime != 0 ? byTime : Long.compare(other.sequence, sequence);
    }
}
