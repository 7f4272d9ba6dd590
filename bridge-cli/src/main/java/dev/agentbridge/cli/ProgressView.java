package dev.agentbridge.cli;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.model.Durations;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Shows a running task on stderr: a line for each event and, on a terminal, what the agent is doing and for how long. */
final class ProgressView implements Consumer<TaskEvent>, AutoCloseable {
    private final Terminal terminal;
    private final Commands commands;
    private final Function<Task, String> prefix;
    private final @Nullable ScheduledExecutorService ticker;
    private @Nullable Instant started;
    private @Nullable Task task;
    private String activity = "starting";
    private boolean closed;

    /** The prefix names the task on each line, where it runs beside others. */
    @SuppressWarnings("FutureReturnValueIgnored") // The ticking ends with the executor.
    ProgressView(Terminal terminal, Commands commands, Function<Task, String> prefix) {
        this.prefix = prefix;
        this.terminal = terminal;
        this.commands = commands;
        this.ticker = terminal.hasStatusLine()
                ? Executors.newSingleThreadScheduledExecutor(job -> new Thread(job, "agent-bridge-status-line"))
                : null;
        if (ticker != null) {
            ticker.scheduleAtFixedRate(this::tick, 1, 1, TimeUnit.SECONDS);
        }
    }

    ProgressView(Terminal terminal, Commands commands, boolean besideOthers) {
        this(terminal, commands, task -> besideOthers ? Commands.shortId(task.id()) + " " : "");
    }

    @Override
    public void accept(TaskEvent event) {
        show(event);
        if (event instanceof TaskEvent.Waiting waiting && !terminal.isInteractive()) {
            showHowToAllow(waiting.request());
        }
    }

    synchronized void show(TaskEvent event) {
        started = requireNonNullElse(started, event.at());
        if (event instanceof TaskEvent.StatusChanged changed) {
            task = changed.task();
        }
        EventText.of(event).filter(line -> !closed).ifPresent(line -> {
            activity = line;
            terminal.note("[" + (task == null ? "" : prefix.apply(task)) + elapsedAt(event.at()) + "] " + line);
            tick();
        });
    }

    synchronized void showHowToAllow(HeldRequest request) {
        if (task != null) {
            terminal.note("  to allow it: " + commands.allow(task, request));
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (ticker != null) {
            ticker.shutdownNow();
        }
        terminal.clearStatus();
    }

    private synchronized void tick() {
        if (!closed && (task == null || !task.status().isFinished())) {
            terminal.status("working for " + elapsedAt(Instant.now()) + "; last: " + activity);
        }
    }

    private String elapsedAt(Instant moment) {
        return Durations.format(Duration.between(requireNonNullElse(started, moment), moment));
    }
}
