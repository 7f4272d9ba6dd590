package dev.agentbridge.internal.support;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps calls to an embedder's code out from under a lock that every process waits for. Thread-safe. */
public final class Postponed {
    private static final ThreadLocal<@Nullable List<Runnable>> CALLS = new ThreadLocal<>();

    private Postponed() {}

    /** Does work under a lock, and then makes the calls that it has postponed. It may nest. */
    public static <T> T during(Function<Supplier<T>, T> lock, Supplier<T> work) {
        if (CALLS.get() != null) {
            return lock.apply(work);
        }
        List<Runnable> calls = new ArrayList<>();
        try {
            // Nothing is postponed during the wait for the lock, which reports its progress.
            return lock.apply(() -> {
                CALLS.set(calls);
                try {
                    return work.get();
                } finally {
                    CALLS.remove();
                }
            });
        } finally {
            calls.forEach(Runnable::run);
        }
    }

    /** Makes a call now or, if this thread holds the lock, once it has let go. The call must not throw. */
    static void run(Runnable call) {
        List<Runnable> calls = CALLS.get();
        if (calls == null) {
            call.run();
        } else {
            calls.add(call);
        }
    }
}
