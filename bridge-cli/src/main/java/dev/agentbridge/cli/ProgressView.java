package dev.agentbridge.cli;

import dev.agentbridge.model.Durations;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Shows a running task on stderr: a line for each step and, on a terminal, what the agent is doing and for how long. */
final class ProgressView implements Consumer<TaskEvent>, AutoCloseable {
    private static final int LONGEST_LINE = 200;

    private final Terminal terminal;
    private final Commands commands;
    private final boolean besideOthers;
    private final long started = System.nanoTime();
    private final @Nullable ScheduledExecutorService ticker;
    private @Nullable Task task;
    private String activity = "starting";
    private boolean closed;

    @SuppressWarnings("FutureReturnValueIgnored") // The ticking ends with the executor.
    ProgressView(Terminal terminal, Commands commands, boolean besideOthers) {
        this.besideOthers = besideOthers;
        this.terminal = terminal;
        this.commands = commands;
        this.ticker = terminal.hasStatusLine() ? Executors.newSingleThreadScheduledExecutor() : null;
        if (ticker != null) {
            ticker.scheduleAtFixedRate(this::tick, 1, 1, TimeUnit.SECONDS);
        }
    }

    @Override
    public synchronized void accept(TaskEvent event) {
        if (event instanceof TaskEvent.StatusChanged changed) {
            task = changed.task();
            if (!task.status().isFinished()) {
                step("task " + Commands.shortId(task.id()) + " is " + TaskText.name(task.status()) + " on "
                        + task.agent());
            }
        } else if (event instanceof TaskEvent.Command ran) {
            step("command: " + ran.command());
        } else if (event instanceof TaskEvent.FileChange changed) {
            step("changed " + changed.path());
        } else if (event instanceof TaskEvent.Message said) {
            step("says "
                    + SafeText.prose(said.text()).strip().lines().findFirst().orElse(""));
        } else if (event instanceof TaskEvent.Refused refused) {
            step("was refused " + TaskText.refusal(refused.refusal()));
        } else if (event instanceof TaskEvent.Repair repair) {
            step("repair " + repair.round() + ", since " + repair.reason());
        } else if (event instanceof TaskEvent.Warning warning) {
            step("warning: " + warning.message());
        } else if (event instanceof TaskEvent.Waiting waiting && task != null && !terminal.isInteractive()) {
            step("waits for approval of " + TaskText.refusal(waiting.request().call()));
            terminal.note("  to allow it: " + commands.allow(task, waiting.request()));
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

    private void step(String text) {
        activity = SafeText.line(text.length() > LONGEST_LINE ? text.substring(0, LONGEST_LINE) + "..." : text);
        if (!closed) {
            terminal.note("[" + (besideOthers && task != null ? Commands.shortId(task.id()) + " " : "") + elapsed()
                    + "] " + activity);
            tick();
        }
    }

    private synchronized void tick() {
        if (!closed) {
            terminal.status("working for " + elapsed() + "; last: " + activity);
        }
    }

    private String elapsed() {
        return Durations.format(Duration.ofNanos(System.nanoTime() - started));
    }
}
