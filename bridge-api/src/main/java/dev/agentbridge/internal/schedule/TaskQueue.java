package dev.agentbridge.internal.schedule;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.task.TaskRecords;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The queued and running tasks of all processes, as the store's indexes list them. Callers hold the store's lock, except to forget a task. */
final class TaskQueue {
    private final TaskRecords records;

    /** Saves reading every queued record again for each decision. */
    private final Map<String, TurnOrder.Ticket> known = new ConcurrentHashMap<>();

    TaskQueue(TaskRecords records) {
        this.records = records;
    }

    /** The queued tasks, first in line first. */
    List<TurnOrder.Ticket> queued() {
        return tickets(TaskRecords.QUEUED);
    }

    /** The ids of the tasks in this queue that may start now. */
    List<String> due(List<TurnOrder.Ticket> queue, long slots) {
        List<TurnOrder.Ticket> running = tickets(TaskRecords.RUNNING);
        known.keySet()
                .retainAll(Stream.concat(running.stream(), queue.stream())
                        .map(TurnOrder.Ticket::id)
                        .collect(toSet()));
        return TurnOrder.due(running, queue, slots);
    }

    void remember(TaskRecord task) {
        known.put(task.id(), TurnOrder.Ticket.of(task));
    }

    void forget(String id) {
        known.remove(id);
    }

    private List<TurnOrder.Ticket> tickets(String index) {
        return records.ids(index).stream()
                .map(id -> known.computeIfAbsent(
                        id,
                        unknown -> records.find(id)
                                .filter(task -> !task.isFinished())
                                .map(TurnOrder.Ticket::of)
                                .orElse(null)))
                .filter(Objects::nonNull)
                .sorted(Comparator.comparingLong(TurnOrder.Ticket::sequence))
                .toList();
    }
}
