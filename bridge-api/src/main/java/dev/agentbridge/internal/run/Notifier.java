package dev.agentbridge.internal.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.process.DetachedPrograms;
import dev.agentbridge.internal.support.Log;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Gives a task's JSON to the configuration's {@code notify} command. Nothing that the command does reaches a task. Thread-safe. */
public final class Notifier implements AutoCloseable {
    private static final Duration LIMIT = Duration.ofMinutes(1);
    /** How long a closing bridge waits for a command's result, so that a mistyped one is reported. */
    private static final Duration TIME_TO_FAIL = Duration.ofMillis(500);

    private static final Duration TIME_TO_HAND_OVER = Duration.ofSeconds(5);

    private final ConfigSource config;
    private final Map<String, String> environment;
    private final Path directory;
    private final Executor executor;
    private final ProblemReporter problems;
    private final Queue<CompletableFuture<Boolean>> underWay = new ConcurrentLinkedQueue<>();

    /** The directory, in which the command runs, must be one that no agent works in. */
    public Notifier(
            ConfigSource config,
            Map<String, String> environment,
            Path directory,
            Executor executor,
            ProblemReporter problems) {
        this.config = config;
        this.environment = environment;
        this.directory = directory;
        this.executor = executor;
        this.problems = problems;
    }

    /** Returns at once. */
    public void tell(Task task) {
        try {
            config.latestValid().notifyCommand().ifPresent(command -> {
                CompletableFuture<Boolean> handedOver = new CompletableFuture<>();
                underWay.add(handedOver);
                executor.execute(() -> run(command, task, handedOver));
            });
        } catch (RuntimeException e) {
            problems.report("notifying of task " + task.id(), e);
        }
    }

    /** Waits a moment until each command has its input. The commands go on by themselves. */
    @Override
    public void close() {
        CompletableFuture.allOf(underWay.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, TIME_TO_HAND_OVER.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The timeouts act on the futures themselves.
    private void run(String command, Task task, CompletableFuture<Boolean> handedOver) {
        try {
            Process process =
                    DetachedPrograms.startBounded(Platform.OS.shellCommand(command), LIMIT, environment, directory);
            CompletableFuture<Process> exit = process.onExit()
                    .completeOnTimeout(process, LIMIT.toSeconds() + 5, TimeUnit.SECONDS)
                    .thenApply(Process::destroyForcibly);
            feed(process, task.toJson());
            handedOver.completeOnTimeout(true, TIME_TO_FAIL.toMillis(), TimeUnit.MILLISECONDS);
            int exitCode = exit.join().onExit().join().exitValue();
            if (exitCode != 0) {
                report(task, "exited with " + exitCode);
            }
        } catch (IOException | BridgeException e) {
            report(task, "could not be started (" + e.getMessage() + ")");
            Log.failure("the notify command could not be started", e);
        } finally {
            handedOver.complete(true);
            underWay.removeIf(CompletableFuture::isDone);
        }
    }

    private static void feed(Process process, String json) {
        try (OutputStream input = process.getOutputStream()) {
            input.write((json + "\n").getBytes(UTF_8));
        } catch (IOException unread) {
            // A command need not read its input.
        }
    }

    private void report(Task task, String what) {
        problems.report(
                "notifying",
                new BridgeException(
                        BridgeException.Code.INVALID_CONFIG,
                        "the notify command " + what + " for task " + task.id()
                                + "; try it by hand, and see that it ends within " + Durations.format(LIMIT)));
    }
}
