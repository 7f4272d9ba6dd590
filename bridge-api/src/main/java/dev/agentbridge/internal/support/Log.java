package dev.agentbridge.internal.support;

import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@link System.Logger} named {@code dev.agentbridge}. All is logged at DEBUG, which the JDK does not print by default. */
public final class Log {
    private static final System.Logger LOGGER = System.getLogger("dev.agentbridge");
    private static final int MOST_CAUSES = 20;

    private Log() {}

    /** Logs a step. The line must hold no secret. */
    public static void step(Supplier<String> line) {
        write(line, () -> null);
    }

    /** Keeps the stack trace of a failure of which the owner is told only the message. */
    public static void failure(String what, Throwable thrown) {
        write(() -> what, () -> thrown);
    }

    /** Like {@link #failure(String, Throwable)}, for an exception that may quote an agent's output. */
    public static void failure(String what, Throwable thrown, UnaryOperator<String> mask) {
        write(
                () -> what,
                () -> Stream.iterate(thrown, cause -> cause != null, Throwable::getCause)
                                .limit(MOST_CAUSES)
                                .map(Throwable::toString)
                                .allMatch(text -> mask.apply(text).equals(text))
                        ? thrown
                        : masked(thrown, mask, MOST_CAUSES));
    }

    private static Throwable masked(Throwable thrown, UnaryOperator<String> mask, int causes) {
        Throwable cause = thrown.getCause();
        Throwable copy = new Throwable(
                mask.apply(thrown.toString()), cause == null || causes == 0 ? null : masked(cause, mask, causes - 1));
        copy.setStackTrace(thrown.getStackTrace());
        return copy;
    }

    /** The logger's back end is the embedder's code, so it may be slow, or throw. */
    private static void write(Supplier<String> line, Supplier<@Nullable Throwable> thrown) {
        if (LOGGER.isLoggable(System.Logger.Level.DEBUG)) {
            Postponed.run(() -> {
                try {
                    LOGGER.log(System.Logger.Level.DEBUG, line.get(), thrown.get());
                } catch (RuntimeException unlogged) {
                    // There is nowhere left to report it, and it must not fail the step that is logged.
                }
            });
        }
    }
}
