package dev.agentbridge.internal.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.TaskEvent;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Appends one task's events to its log. The agent's events stop at the bound, and the bridge's own a little later. The
 * log only informs, so it is not synced, and a write that fails ends it without failing the task. Not thread-safe.
 */
public final class EventLogWriter implements AutoCloseable {
    private static final int ROOM_FOR_THE_BRIDGE = 4 << 20;

    private final Path file;
    private final long bound;
    private @Nullable OutputStream out;
    private long size;
    private boolean closed;

    public EventLogWriter(Path file, long bound) {
        this.file = file;
        this.bound = bound;

        this.size = file.toFile().length();
    }

    public boolean hasRoomForAgent() {
        return !closed && size < bound;
    }

    public void appendFromAgent(TaskEvent event) {
        if (hasRoomForAgent()) {
            append(event);
            if (!hasRoomForAgent()) {
                append(new TaskEvent.Warning(
                        "the agent's further events are not kept; limits.log_bytes sets this", event.stamp()));
            }
        }
    }

    public void append(TaskEvent event) {
        if (!closed && size < bound + ROOM_FOR_THE_BRIDGE) {
            EventCodec.write(event).ifPresent(line -> write((line + "\n").getBytes(UTF_8)));
        }
    }

    @Override
    public void close() {
        closed = true;
        try (OutputStream last = out) {
            out = null;
        } catch (IOException e) {
            // Nothing is buffered, so nothing is lost.
        }
    }

    private void write(byte[] line) {
        try {
            if (out == null) {
                Disk.create(file);
                out = new FileOutputStream(file.toFile(), true);
            }
            out.write(line);
            size += line.length;
        } catch (IOException full) {
            close();
        }
    }
}
