package dev.agentbridge.internal.permission.held;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.record.HeldRequestRecord;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.sandbox.SandboxRefusals;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentChannel;
import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The calls that one running task is held on. Those that no rule answers are shown to the owner one at a time, each under an id of its own,
 * and every answer passes through the stored record. Calls are added, withdrawn and refused from any thread; everything else happens on the task's own thread.
 */
public final class HeldCalls {
    private static final int LONGEST_DETAIL = 128 * 1024;
    private static final int MOST_AT_ONCE = 100;
    private static final int MOST_REMEMBERED = 1000;

    /** A call as the agent made it. It is masked before it is shown or stored. */
    private static final class Call {
        final Refusal refusal;
        final List<Grant> needs;
        final String detail;
        final GrantOption option;
        final Consumer<AgentChannel.Answer> answer;
        volatile boolean withdrawn;
        /** Whether the rules have been asked since the owner last answered. */
        boolean judged;

        Call(
                Refusal refusal,
                List<Grant> needs,
                String detail,
                GrantOption option,
                Consumer<AgentChannel.Answer> answer) {
            this.refusal = refusal;
            this.needs = needs;
            this.detail = detail;
            this.option = option;
            this.answer = answer;
        }
    }

    private record Shown(Call call, HeldRequestRecord held, long expiresAt, Runnable onSettled) {}

    private final HoldingTask task;
    private final TaskRecords records;
    private final Clock clock;
    private final AutomaticAnswers standing;
    private final HeldRequestListener listener;
    private final BlockingQueue<Call> queue = new ArrayBlockingQueue<>(MOST_AT_ONCE);
    private final Set<Refusal> notAllowed = new LinkedHashSet<>();
    private final Queue<Runnable> dueAnswers = new ConcurrentLinkedQueue<>();
    private @Nullable Shown shown;
    private boolean unsaved;

    public HeldCalls(
            HoldingTask task,
            TaskRecords records,
            Clock clock,
            AutomaticAnswers standing,
            HeldRequestListener listener) {
        this.task = task;
        this.records = records;
        this.clock = clock;
        this.standing = standing;
        this.listener = listener;
    }

    public Runnable add(
            Refusal refusal,
            List<Grant> needs,
            String detail,
            GrantOption option,
            Consumer<AgentChannel.Answer> answer) {
        OutputSanitizer sanitizer = task.sanitizer();
        String kept = detail.length() > LONGEST_DETAIL ? detail.substring(0, LONGEST_DETAIL + 1) : detail;
        GrantOption masked = GrantOption.of(option.grant(), sanitizer.message(option.exposes()))
                .withWide(option.isWide())
                .withSuggested(option.isSuggested());
        Call call = new Call(refusal, List.copyOf(needs), kept, masked, answer);
        if (!queue.offer(call)) {
            if (SandboxRefusals.isSandboxes(refusal)) {
                remember(call.refusal);
            }
            task.warn("the agent had more than " + MOST_AT_ONCE + " requests open at once, and the rest were declined");
            answer.accept(AutomaticAnswers.NO);
        }
        task.wakeup().signal();
        return () -> {
            call.withdrawn = true;
            task.wakeup().signal();
        };
    }

    /** Gives an answer that needs no owner. Like every other, it comes on the task's thread, after the call that asked has returned. */
    public void answerSoon(Runnable answer) {
        dueAnswers.add(answer);
        task.wakeup().signal();
    }

    /** Records a refusal about which nobody is asked. */
    void refuse(Refusal refusal) {
        remember(refusal);
        task.wakeup().signal();
    }

    boolean isIdle() {
        return shown == null && queue.isEmpty();
    }

    /** Settles the shown call if it is due, shows the next, and returns how long the one now shown may still wait. */
    public Optional<Duration> advance(Optional<HeldRequestRecord> stored) {
        for (Runnable answer = dueAnswers.poll(); answer != null; answer = dueAnswers.poll()) {
            answer.run();
        }
        if (shown != null) {
            boolean answered = stored.isPresent()
                    && stored.get().id().equals(shown.held().id())
                    && stored.get().isAnswered();
            if (answered || shown.call().withdrawn || System.nanoTime() - shown.expiresAt() >= 0) {
                settle(shown, "nobody answered in time");
            }
        }
        // A call that a rule answers does not wait behind one that the owner has been shown.
        for (Call call : queue) {
            if (call.withdrawn || (!call.judged && isAnsweredAtOnce(call))) {
                queue.remove(call);
            } else if (shown == null) {
                queue.remove(call);
                show(call);
            }
        }
        return Optional.ofNullable(shown)
                .map(waiting -> Duration.ofNanos(Math.max(0, waiting.expiresAt() - System.nanoTime())));
    }

    /** Turns every call that is still open into a refusal. */
    public void refuseOpenCalls() {
        if (shown != null) {
            settle(shown, "the run ended");
        }
        for (Call call = queue.poll(); call != null; call = queue.poll()) {
            if (!call.withdrawn && !isAnsweredAtOnce(call)) {
                remember(call.refusal);
                call.answer.accept(AutomaticAnswers.NO);
            }
        }
    }

    /** Forgets the refusals so far, apart from the hosts that the owner has refused. */
    synchronized void forgetRefusals() {
        notAllowed.removeIf(
                refusal -> !refusal.isAnswered() || !refusal.action().equals(Refusal.HOST));
    }

    /** Takes a refusal back that has turned out not to matter, and returns whether there was one. */
    synchronized boolean withdrawRefusal(Refusal refusal) {
        return notAllowed.remove(refusal);
    }

    public synchronized List<Refusal> notAllowed() {
        return List.copyOf(notAllowed);
    }

    /** Whether a refusal has come about since the last call. */
    public synchronized boolean takeUnsaved() {
        boolean was = unsaved;
        unsaved = false;
        return was;
    }

    private boolean isAnsweredAtOnce(Call call) {
        call.judged = true;
        Optional<AutomaticAnswers.Given> given = standing.answer(call.refusal, call.needs, call.option);
        given.ifPresent(answer -> task.events()
                .offer(() -> Optional.of(new TaskEvent.Answered(
                        task.sanitizer().refusal(call.refusal),
                        Optional.empty(),
                        answer.answer().isAllowed(),
                        answer.by()))));
        given.flatMap(AutomaticAnswers.Given::refusal).ifPresent(this::remember);
        given.map(AutomaticAnswers.Given::answer).ifPresent(call.answer);
        return given.isPresent();
    }

    private void show(Call call) {
        Duration wait = task.record().request().waitForApproval().orElse(null);
        boolean tooLong = call.detail.length() > LONGEST_DETAIL;
        if (wait == null || tooLong) {
            if (wait != null) {
                task.warn("a request was declined because it is too long to be shown whole");
            }
            remember(call.refusal);
            call.answer.accept(AutomaticAnswers.NO);
            return;
        }
        String detail = task.sanitizer().masker().mask(call.detail);
        GrantOption option = detail.equals(call.detail)
                ? call.option
                : GrantOption.of(
                                Grant.ONCE,
                                call.option.exposes()
                                        + "; what looks like a secret in it is masked, so you do not see all of it")
                        .withWide(true);
        List<Grant> needs = call.needs.stream()
                        .map(Grant::value)
                        .allMatch(value -> value.length() <= LONGEST_DETAIL
                                && task.sanitizer().masker().mask(value).equals(value))
                ? call.needs
                : List.of();
        HeldRequestRecord held = new HeldRequestRecord(
                Disk.randomId(),
                task.sanitizer().refusal(call.refusal),
                detail,
                option,
                clock.instant().plus(wait),
                needs,
                option.isWide() ? List.of() : standing.rulesFor(call.refusal, needs),
                Optional.empty());
        task.save(stored -> stored.approval().hold(held));
        task.events().publish(new TaskEvent.Waiting(held));
        shown = new Shown(
                call,
                held,
                System.nanoTime() + wait.toNanos(),
                listener.onHeld(task.record().snapshot(), held));
    }

    /**
     * The outcome is fixed under the store's lock, so that an answer cannot arrive after the request has been counted as unanswered. The
     * agent is told afterwards, since that may take a call over the network.
     */
    private void settle(Shown open, String whyUnanswered) {
        shown = null;
        Call call = open.call();
        boolean withdrawn = call.withdrawn;
        HeldRequestRecord settled = records.exclusively(() -> {
            HeldRequestRecord held = task.readStored().approval().held().orElse(open.held());
            task.events()
                    .publish(new TaskEvent.Answered(
                            held.call(),
                            Optional.of(held.id()),
                            held.isAllowed(),
                            held.isAnswered() ? TaskEvent.Answered.By.OWNER : TaskEvent.Answered.By.NOBODY));
            if (held.answer().filter(HeldRequestRecord.Answer::lastsForRun).isPresent()) {
                standing.allowForRun(call.needs);
            }
            if (held.isAnswered() ? !held.isAllowed() : !withdrawn) {
                remember(held.asRefusal());
                task.change(task.sanitizer()
                        .recordRefusals(
                                Stream.concat(task.record().work().refusals().stream(), Stream.of(held.asRefusal()))
                                        .toList()));
            }
            task.change(stored -> stored.approval().releaseHeld());
            if (held.isAnswered()) {
                task.save(stored -> {});
            } else {
                task.save(
                        stored -> {},
                        records.decision(Decision.Action.EXPIRE, task.record().id())
                                .expiring(held, withdrawn ? "the agent withdrew it" : whyUnanswered));
            }
            return held;
        });
        if (!withdrawn) {
            call.answer.accept(answerTo(call, settled));
        }
        queue.forEach(waiting -> waiting.judged = false);
        open.onSettled().run();
    }

    private static AgentChannel.Answer answerTo(Call call, HeldRequestRecord held) {
        return held.isAllowed()
                ? AutomaticAnswers.YES
                : held.answer()
                        .map(HeldRequestRecord.Answer::reason)
                        .filter(reason -> !reason.isEmpty())
                        .map(reason -> AutomaticAnswers.refusing(call.refusal, "Their reason: " + reason))
                        .orElse(AutomaticAnswers.NO);
    }

    private void remember(Refusal refusal) {
        keep(task.sanitizer().refusal(refusal));
    }

    private synchronized void keep(Refusal refusal) {
        if (notAllowed.size() < MOST_REMEMBERED && notAllowed.add(refusal)) {
            unsaved = true;
            task.events().offer(() -> Optional.of(new TaskEvent.Refused(refusal)));
        }
    }
}
