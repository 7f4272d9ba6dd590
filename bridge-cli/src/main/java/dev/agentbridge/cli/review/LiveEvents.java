package dev.agentbridge.cli.review;

import dev.agentbridge.TaskManager;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** The latest events of each running task, whichever process runs it. A thread follows each from the first time that it is asked about. Thread-safe. */
final class LiveEvents {
    private static final int MOST_KEPT = 100;

    private final TaskManager tasks;
    private final Executor threads;
    private final Map<String, Deque<String>> linesByTask = new ConcurrentHashMap<>();

    LiveEvents(TaskManager tasks, Executor threads) {
        this.tasks = tasks;
        this.threads = threads;
    }

    /** Oldest first. The lines are the agent's text. */
    List<String> latest(Task task) {
        if (task.status() != TaskStatus.RUNNING) {
            return List.of();
        }
        Deque<String> lines = linesByTask.computeIfAbsent(task.id(), id -> {
            Deque<String> fresh = new ArrayDeque<>();
            threads.execute(() -> follow(id, fresh));
            return fresh;
        });
        synchronized (lines) {
            return List.copyOf(lines);
        }
    }

    private void follow(String id, Deque<String> lines) {
        try {
            tasks.watch(id, logged -> logged.event().summary().ifPresent(line -> add(line, lines)));
        } catch (InterruptedException | BridgeException | IllegalStateException closing) {
            // If the server goes on after all, the next refresh starts again.
        } finally {
            linesByTask.remove(id);
        }
    }

    private static void add(String line, Deque<String> lines) {
        synchronized (lines) {
            lines.add(line);
            if (lines.size() > MOST_KEPT) {
                lines.remove();
            }
        }
    }
}
