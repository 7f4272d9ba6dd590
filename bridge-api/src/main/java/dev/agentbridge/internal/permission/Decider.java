package dev.agentbridge.internal.permission;

import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.ForgeLabels;
import dev.agentbridge.model.TaskRequest;

/** Whoever decides through this process. Immutable. */
public interface Decider {
    /** The owner, whose requests are repeated as they were. */
    Decider OWNER = new Decider() {};

    /** A line of the log, with their name on it. */
    default DecisionRecord sign(DecisionRecord line) {
        return line;
    }

    /** The request for a re-run that they have approved. */
    default TaskRequest repeat(TaskRequest recorded) {
        return ForgeLabels.withoutEvent(recorded);
    }
}
