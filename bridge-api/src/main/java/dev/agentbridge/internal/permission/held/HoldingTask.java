package dev.agentbridge.internal.permission.held;

import dev.agentbridge.internal.history.EventPump;
import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.support.Wakeup;
import java.util.function.Consumer;

/** What its held calls need of a running task. Only the task's own thread reads or changes the record. */
public interface HoldingTask {
    /** The record as of the last save, with the changes made since. Change it only through {@link #change} and {@link #save}. */
    TaskRecord record();

    /** Reads the stored record, and takes note of a request to cancel that another process has left there. */
    TaskRecord readStored();

    /**
     * Makes a change now, and stores it with the next save. It must be harmless to repeat, since a write that the disk cut short counts
     * as failed and may still be completed.
     */
    void change(Consumer<TaskRecord> change);

    /** Stores the unsaved changes and warnings together with a transition, which is forgotten if the write fails. */
    void save(Consumer<TaskRecord> transition, DecisionRecord... decisions);

    /** Tells the listener now, and the record with the next save. */
    void warn(String message);

    /** Wakes the task's thread while it watches an agent. */
    Wakeup wakeup();

    EventPump events();

    OutputSanitizer sanitizer();
}
