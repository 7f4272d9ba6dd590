package dev.agentbridge.internal.history;

import dev.agentbridge.model.TaskEvent;
import java.lang.reflect.RecordComponent;
import java.time.Instant;

/** Gives an event its task and its time. Every kind of event is a record whose last component is the stamp. */
public final class EventStamps {
    private static final ClassValue<RecordComponent[]> COMPONENTS = new ClassValue<>() {
        @Override
        protected RecordComponent[] computeValue(Class<?> kind) {
            return kind.getRecordComponents();
        }
    };

    private EventStamps() {}

    public static TaskEvent put(TaskEvent event, String taskId, Instant at) {
        RecordComponent[] components = COMPONENTS.get(event.getClass());
        Class<?>[] types = new Class<?>[components.length];
        Object[] values = new Object[components.length];
        try {
            for (int i = 0; i < components.length; i++) {
                types[i] = components[i].getType();
                values[i] = components[i].getAccessor().invoke(event);
            }
            values[values.length - 1] = new TaskEvent.Stamp(taskId, at);
            return event.getClass().getConstructor(types).newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("an event is not a public record", e);
        }
    }
}
