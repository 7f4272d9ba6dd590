package dev.agentbridge.internal.schedule;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.record.TaskRecord;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides whose turn it is: in order of arrival, within {@code max_parallel}, and never two tasks in place on one workspace. */
final class TurnOrder {
    private TurnOrder() {}

    /**
     * What the order depends on. None of it ever changes for a task.
     *
     * @param occupies the workspace of a task that runs in place, and otherwise null
     */
    record Ticket(String id, long sequence, @Nullable Path occupies) {
        static Ticket of(TaskRecord task) {
            return new Ticket(
                    task.id(),
                    task.lifecycle().sequence(),
                    task.runsInPlace() ? task.request().workspace() : null);
        }

        boolean collidesWith(Ticket other) {
            return occupies != null && other.occupies != null && Platform.overlap(occupies, other.occupies);
        }
    }

    /** The ids of the queued tasks that may start now. A task that waits for its workspace keeps its place for that workspace, and takes no slot. */
    static List<String> due(List<Ticket> running, List<Ticket> queue, long slots) {
        List<Ticket> ahead = new ArrayList<>(running);
        // A start that could not be stored may have listed its task as running too, where it would block itself.
        ahead.removeAll(Set.copyOf(queue));
        long free = slots - ahead.size();
        List<String> due = new ArrayList<>();
        for (Ticket ticket : queue) {
            if (due.size() < free && ahead.stream().noneMatch(ticket::collidesWith)) {
                due.add(ticket.id());
            }
            ahead.add(ticket);
        }
        return due;
    }
}
