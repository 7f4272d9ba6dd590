package dev.agentbridge.internal.schedule;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A task that another process runs, or that an earlier call submitted. Its events come from its log. Thread-safe. */
final class FollowedTask implements TaskTicket {
    private final String id;
    private final @Nullable Consumer<TaskEvent> listener;
    private final TaskWaiter waiter;
    private final Executor executor;
    private @Nullable CompletableFuture<Task> result;

    FollowedTask(String id, @Nullable Consumer<TaskEvent> listener, TaskWaiter waiter, Executor executor) {
        this.id = id;
        this.listener = listener;
        this.waiter = waiter;
        this.executor = executor;
        this.result = listener == null ? null : watch();
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public synchronized CompletableFuture<Task> result() {
        result = result == null ? watch() : result;
        return result;
    }

    @Override
    public void cancel(String reason) {
        waiter.requestCancel(id, reason);
    }

    @Override
    public void abandon() {
        // Whoever started the task may still want it.
    }

    private CompletableFuture<Task> watch() {
        CompletableFuture<Task> end = new CompletableFuture<>();
        try {
            executor.execute(() -> {
                try {
                    end.complete(waiter.watch(
                            id,
                            logged -> Optional.ofNullable(listener)
                                    .ifPresent(receiver -> receiver.accept(logged.event()))));
                } catch (InterruptedException | RuntimeException | Error e) {
                    end.completeExceptionally(e);
                }
            });
        } catch (RejectedExecutionException closed) {
            end.completeExceptionally(new BridgeException(
                    BridgeException.Code.CANCELED, "this bridge is closed, and no longer follows task " + id));
        }
        return end;
    }
}
