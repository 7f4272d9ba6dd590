package dev.agentbridge.internal.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.LoggedEvent;
import dev.agentbridge.model.TaskEvent;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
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
        if (file.toFile().length() > position) {
            readLines(line -> EventCodec.read(line, task).ifPresent(receiver));
        }
        if (task.isFinished()) {
            receiver.accept(new LoggedEvent(
                    task.lifecycle().endedAt().orElse(task.createdAt()), new TaskEvent.StatusChanged(task.view())));
        }
    }

    /** A last line without its line feed is still being written, and is left for the next call. */
    private void readLines(Consumer<String> receiver) {
        try (InputStream in = new BufferedInputStream(new FileInputStream(file.toFile()))) {
            in.skipNBytes(position);
            ByteArrayOutputStream line = new ByteArrayOutputStream();
            for (int next = in.read(); next >= 0; next = in.read()) {
                line.write(next);
                if (next == '\n') {
                    position += line.size();
                    receiver.accept(line.toString(UTF_8));
                    line.reset();
                }
            }
        } catch (IOException e) {
            throw Disk.failure("read", file, e);
        }
    }
}
