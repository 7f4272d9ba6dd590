package dev.agentbridge.internal.schedule;

import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.model.TaskEvent;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gets a new task stored and on its way, in this process or in another. */
public interface TaskStarter {
    /** The record is stored by {@code commit}, which runs under the store's lock and may store more with it. */
    TaskTicket enqueue(TaskRecord task, @Nullable Consumer<TaskEvent> listener, Runnable commit);
}
