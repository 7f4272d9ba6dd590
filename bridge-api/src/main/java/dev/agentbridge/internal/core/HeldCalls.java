package dev.agentbridge.internal.core;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.store.DecisionRecord;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The calls that one running agent is held on. They are shown to the owner one at a time, each under an id of its own,
 * and every answer passes through the stored record. Calls are added and withdrawn from any thread; the rest is for
 * the task's own.
 */
final class HeldCalls {
    private static final int LONGEST_DETAIL = 128 * 1024;
    private static final int MOST_AT_ONCE = 100;
    private static final int MOST_REMEMBERED = 1000;

    /** Offers a request to the embedder, and returns how to take the offer back. */
    interface Handler {
        Runnable offer(Task task, HeldRequest request);
    }

    private static final class Call {
        final Refusal refusal;
        final String detail;
        final GrantOption option;
        final Consumer<Boolean> answer;
        volatile boolean withdrawn;

        Call(Refusal refusal, String detail, GrantOption option, Consumer<Boolean> answer) {
            this.refusal = refusal;
            this.detail = detail;
            this.option = option;
            this.answer = answer;
        }
    }

    private record Shown(Call call, TaskRecord.Held held, long expiresAt, Runnable retract) {}

    private final Host host;
    private final Progress progress;
    private final Findings findings;
    private final Handler handler;
    private final BlockingQueue<Call> queue = new ArrayBlockingQueue<>(MOST_AT_ONCE);
    private final Set<Refusal> notAllowed = new LinkedHashSet<>();
    private @Nullable Shown shown;
    private boolean unsaved;

    HeldCalls(Host host, Progress progress, Findings findings, Handler handler) {
        this.host = host;
        this.progress = progress;
        this.findings = findings;
        this.handler = handler;
    }

    Runnable add(Refusal refusal, String detail, GrantOption option, Consumer<Boolean> answer) {
        String kept = detail.length() > LONGEST_DETAIL ? detail.substring(0, LONGEST_DETAIL + 1) : detail;
        GrantOption masked = GrantOption.of(option.grant(), findings.message(option.exposes()))
                .withWide(option.isWide())
                .withSuggested(option.isSuggested());
        Call call = new Call(findings.refusal(refusal), kept, masked, answer);
        if (!queue.offer(call)) {
            progress.warn(
                    "the agent had more than " + MOST_AT_ONCE + " requests open at once, and the rest were declined");
            answer.accept(false);
        }
        progress.alarm.ring();
        return () -> {
            call.withdrawn = true;
            progress.alarm.ring();
        };
    }

    /** Settles the shown call if it is due, shows the next, and returns how long the one now shown may still wait. */
    Optional<Duration> advance(TaskRecord.@Nullable Held stored) {
        if (shown != null) {
            boolean answered = stored != null && stored.id().equals(shown.held().id()) && stored.allowed() != null;
            if (answered || shown.call().withdrawn || System.nanoTime() - shown.expiresAt() >= 0) {
                settle(shown, "nobody answered in time");
            }
        }
        while (shown == null && !queue.isEmpty()) {
            show(queue.remove());
        }
        return Optional.ofNullable(shown)
                .map(waiting -> Duration.ofNanos(Math.max(0, waiting.expiresAt() - System.nanoTime())));
    }

    /** Turns every call that is still open into a refusal. */
    void close() {
        if (shown != null) {
            settle(shown, "the run ended");
        }
        queue.stream().filter(call -> !call.withdrawn).forEach(call -> remember(call.refusal));
    }

    List<Refusal> notAllowed() {
        return List.copyOf(notAllowed);
    }

    /** Whether a refusal has come about since the last call. */
    boolean takeUnsaved() {
        boolean was = unsaved;
        unsaved = false;
        return was;
    }

    private void show(Call call) {
        if (call.withdrawn) {
            return;
        }
        Duration wait = progress.task.request.waitForApproval().orElse(null);
        boolean tooLong = call.detail.length() > LONGEST_DETAIL;
        if (wait == null || tooLong) {
            if (wait != null) {
                progress.warn("a request was declined because it is too long to be shown whole");
            }
            remember(call.refusal);
            call.answer.accept(false);
            return;
        }
        String detail = findings.masker().mask(call.detail);
        GrantOption option = detail.equals(call.detail)
                ? call.option
                : GrantOption.of(
                                Grant.ONCE,
                                call.option.exposes()
                                        + "; what looks like a secret in it is masked, so you do not see all of it")
                        .withWide(true);
        TaskRecord.Held held = new TaskRecord.Held(
                Disk.randomId(),
                call.refusal,
                detail,
                option,
                host.clock().instant().plus(wait),
                null);
        progress.task.held = held;
        progress.save();
        progress.events.publish(new TaskEvent.Waiting(held));
        shown = new Shown(call, held, System.nanoTime() + wait.toNanos(), handler.offer(progress.snapshot(), held));
    }

    /** Under the store's lock an answer either is there or can no longer be given. */
    private void settle(Shown open, String whyUnanswered) {
        shown = null;
        Call call = open.call();
        // Read once, since an agent may withdraw the call in reaction to the answer.
        boolean withdrawn = call.withdrawn;
        host.records().exclusively(() -> {
            TaskRecord.Held stored = progress.refresh().held;
            Boolean allowed = stored == null ? null : stored.allowed();
            if (!withdrawn) {
                call.answer.accept(Boolean.TRUE.equals(allowed));
            }
            if (Boolean.FALSE.equals(allowed) || (allowed == null && !withdrawn)) {
                Refusal refusal = allowed == null ? call.refusal : call.refusal.withReason(Refusal.Reason.DECLINED);
                remember(refusal);
                findings.refuse(
                        progress.task,
                        Stream.concat(progress.task.refusals.stream(), Stream.of(refusal))
                                .toList());
            }
            progress.task.held = null;
            if (allowed == null) {
                progress.save(expiry(
                        host, progress.task.id, open.held(), withdrawn ? "the agent withdrew it" : whyUnanswered));
            } else {
                progress.save();
            }
            return true;
        });
        open.retract().run();
    }

    static DecisionRecord expiry(Host host, String taskId, HeldRequest request, String why) {
        return host.decision("expire", taskId).answering(request.id()).noting(request.call() + ": " + why);
    }

    private void remember(Refusal refusal) {
        if (notAllowed.size() < MOST_REMEMBERED && notAllowed.add(refusal)) {
            unsaved = true;
            progress.events.offer(() -> Optional.of(new TaskEvent.Refused(refusal)));
        }
    }
}
