package dev.agentbridge.testing;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Waits for what another thread or process does. */
public final class Polling {
    /** The bound on every wait in the tests. It is only there so that a broken test ends. */
    public static final Duration PATIENCE = Duration.ofMinutes(6);

    /** Gives an answer, or none yet. */
    public interface Question<T, E extends Exception> {
        Optional<T> ask() throws E;
    }

    private Polling() {}

    /** Asks again and again until there is an answer. */
    public static <T, E extends Exception> T eventually(String what, Question<T, E> question)
            throws E, InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (System.nanoTime() - deadline < 0) {
            Optional<T> answer = question.ask();
            if (answer.isPresent()) {
                return answer.get();
            }
            Thread.sleep(50);
        }
        throw new AssertionError("never happened: " + what);
    }

    public static void until(String what, BooleanSupplier condition) throws InterruptedException {
        eventually(what, () -> Optional.of(condition.getAsBoolean()).filter(holds -> holds));
    }
}
