package dev.agentbridge.internal.os;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Durations;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The rules that one caller's waits follow: each says what it waits for, and ends when the caller is told to stop or its
 * thread is interrupted. Thread-safe.
 *
 * @param stopRequested whether the caller has been told to stop
 * @param progress takes a line about each wait that lasts
 */
public record Patience(BooleanSupplier stopRequested, Consumer<String> progress) {
    /** A step that is under way gets this long whatever happens, so that work can still be saved after a cancel. */
    public static final Duration GRACE = Duration.ofSeconds(3);

    private static final Duration FIRST_REMINDER = Duration.ofSeconds(1);
    private static final Duration BETWEEN_REMINDERS = Duration.ofSeconds(15);

    /** A copy that stops on this condition, in place of the present one. */
    public Patience until(BooleanSupplier stop) {
        return new Patience(stop, progress);
    }

    /** The same for work that is already told to stop, so that each step gets only a short grace. */
    public Patience stopping() {
        return until(() -> true);
    }

    /** Whether the caller has been told to stop, whatever the state of this thread. */
    public boolean isStopRequested() {
        return stopRequested.getAsBoolean();
    }

    public boolean isStopped() {
        return Thread.currentThread().isInterrupted() || stopRequested.getAsBoolean();
    }

    /** Throws if the caller has been told to stop. Call it before a step that cannot be taken back. */
    public void requireNotStopped(String nextStep) {
        if (isStopped()) {
            throw new BridgeException(BridgeException.Code.CANCELED, "stopped before " + nextStep);
        }
    }

    /** Starts a wait. The subject completes "waiting for". */
    public Wait waitFor(String subject) {
        return new Wait(subject);
    }

    /** One wait, which belongs to the thread that waits. */
    public final class Wait {
        private final String subject;
        private long start = System.nanoTime();
        private Duration nextReminder = FIRST_REMINDER;

        private Wait(String subject) {
            this.subject = subject;
        }

        public Duration elapsed() {
            return Duration.ofNanos(System.nanoTime() - start);
        }

        /** Counts from zero again, since what is waited for has moved on. */
        public void restart() {
            start = System.nanoTime();
        }

        /** Says what is waited for, if it is time to. */
        public void remind() {
            Duration elapsed = elapsed();
            if (elapsed.compareTo(nextReminder) >= 0) {
                progress.accept("waiting for " + subject + " (" + Durations.format(elapsed) + " so far)");
                nextReminder = elapsed.plus(BETWEEN_REMINDERS);
            }
        }

        /** Reminds, and throws once the caller has been told to stop and the grace is over. */
        public void check() {
            remind();
            if (elapsed().compareTo(GRACE) > 0 && isStopped()) {
                throw new BridgeException(BridgeException.Code.CANCELED, "gave up waiting for " + subject);
            }
        }
    }
}
