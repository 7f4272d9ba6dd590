package dev.agentbridge.cli;

import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/** Replays and follows tasks that any process runs. */
final class WatchCommand extends FollowingCommand {
    private final Supplier<List<String>> ids = syntax.optionalParameters(
            "ID",
            "The task's id, or any unique prefix of it. With several, the JSON is an array. With none, a table of all that runs or waits.");

    WatchCommand() {
        super(
                "Show what tasks are doing, and follow them to their end. Ctrl-C stops only the watching.",
                "agent-bridge watch 4f2a --apply");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        if (ids.get().isEmpty()) {
            return showAll();
        }
        Batch batch = batchOf(ids.get(), Optional.empty());
        LivePrompt prompt = livePrompt();
        ExecutorService threads = Executors.newCachedThreadPool(job -> new Thread(job, "agent-bridge-watch"));
        try {
            List<Report> reports = batch.run(prefix -> {
                String id = bridge().tasks().get(prefix).id();
                return () -> {
                    Future<Task> end = threads.submit(() -> new Watcher(id, prompt, threads).follow(batch.isSeveral()));
                    return () -> finish(await(end));
                };
            });
            return report(reports, batch.joined(reports));
        } finally {
            threads.shutdownNow();
        }
    }

    private ExitCode showAll() throws InterruptedException {
        if (apply.get() || events.get()) {
            throw Stop.usage("--apply and --events are about a task; give its id");
        }
        LiveTable table = new LiveTable(bridge(), terminal());
        if (json.get() || !terminal().isInteractive()) {
            List<Task> tasks = table.tasks();
            return print(tasks, () -> table.of(tasks));
        }
        table.showUntil(cli()::isInterrupted);
        return ExitCode.CANCELED;
    }

    private static Task await(Future<Task> end) throws InterruptedException {
        try {
            return end.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException known ? known : new IllegalStateException(e);
        }
    }

    /** Shows one task's events, and puts a request that still waits to the owner. */
    private final class Watcher {
        private final String id;
        private final LivePrompt prompt;
        private final ExecutorService threads;
        private Future<?> question = CompletableFuture.completedFuture(true);

        Watcher(String id, LivePrompt prompt, ExecutorService threads) {
            this.id = id;
            this.prompt = prompt;
            this.threads = threads;
        }

        Task follow(boolean besideOthers) throws InterruptedException {
            EventLines lines = new EventLines(terminal());
            try (ProgressView progress = new ProgressView(terminal(), text().commands, besideOthers)) {
                return bridge().tasks().watch(id, logged -> {
                    if (events.get()) {
                        lines.accept(logged.event());
                    } else {
                        progress.show(logged.event());
                    }
                    if (logged.event() instanceof TaskEvent.Waiting waiting) {
                        offer(waiting.request(), progress);
                    } else if (logged.event() instanceof TaskEvent.Answered answer
                            && answer.requestId().isPresent()) {
                        question.cancel(true);
                    }
                });
            } finally {
                question.cancel(true);
            }
        }

        private void offer(HeldRequest request, ProgressView progress) {
            Task task = bridge().tasks().get(id);
            if (!requestToAnswer(task, Optional.empty()).equals(Optional.of(request.id()))) {
                return;
            }
            if (terminal().isInteractive()) {
                question = threads.submit(() -> prompt.decide(task, request));
            } else {
                progress.showHowToAllow(request);
            }
        }
    }
}
