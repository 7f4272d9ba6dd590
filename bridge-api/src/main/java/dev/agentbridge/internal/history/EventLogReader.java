package dev.agentbridge.internal.history;

import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.store.LogFile;
import dev.agentbridge.model.LoggedEvent;
import dev.agentbridge.model.TaskEvent;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads one task's event log, which another process may still be writing. Not thread-safe. */
public final class EventLogReader {
    private static final int TAIL_BYTES = 256 * 1024;

    private final Path file;
    private long position;

    public EventLogReader(Path file) {
        this.file = file;
    }

    /** The latest event that says what a task is doing, which a count of tokens or a warning does not. */
    public static Optional<LoggedEvent> activity(Path file, TaskRecord task) {
        EventLogReader reader = new EventLogReader(file);
        reader.position = Math.max(0, file.toFile().length() - TAIL_BYTES);
        List<LoggedEvent> tail = new ArrayList<>();
        reader.readOn(task, tail::add);
        return tail.stream()
                .filter(logged -> !(logged.event() instanceof TaskEvent.UsageReport
                        || logged.event() instanceof TaskEvent.Warning))
                .reduce((earlier, later) -> later);
    }

    /** Passes on the events that were added since the last call and, if the record says that the task has ended, that end. */
    public void readOn(TaskRecord task, Consumer<LoggedEvent> receiver) {
        position = new LogFile(file)
                .forEachWholeLine(
                        position,
                        line -> EventCodec.read(line, task)
                                .map(LoggedEvent::new)
                                .ifPresent(receiver));
        if (task.isFinished()) {
            receiver.accept(new LoggedEvent(new TaskEvent.StatusChanged(
                    task.view(),
                    new TaskEvent.Stamp(task.id(), task.lifecycle().endedAt().orElse(task.createdAt())))));
        }
    }
}
