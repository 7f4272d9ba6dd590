package dev.agentbridge.internal.schedule;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The queued and running tasks of all processes, as the store's indexes list them. Callers hold the store's lock, except to forget a task. */
final class TaskQueue {
    /** A task that comes back from a wait for quota may share its place with a newer one. */
    private static final Comparator<TurnOrder.Ticket> IN_LINE =
            Comparator.comparingLong(TurnOrder.Ticket::sequence).thenComparing(TurnOrder.Ticket::id);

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

    /** The queued tasks and this one, which may not be stored yet. */
    List<TurnOrder.Ticket> queuedWith(TaskRecord task) {
        return Stream.concat(queued().stream(), Stream.of(TurnOrder.Ticket.of(task)))
                .distinct()
                .sorted(IN_LINE)
                .toList();
    }

    /** The place behind every queued task. */
    long nextPlace() {
        return queued().stream()
                .mapToLong(ticket -> ticket.sequence() + 1)
                .max()
                .orElse(0);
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
                .sorted(IN_LINE)
                .toList();
    }
}
