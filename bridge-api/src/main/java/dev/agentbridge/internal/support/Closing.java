package dev.agentbridge.internal.support;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Whether a bridge has begun to close, and why. Thread-safe. */
public final class Closing {
    private final AtomicReference<@Nullable String> reason = new AtomicReference<>();

    /** Returns false if closing had begun already. */
    public boolean begin(String why) {
        return reason.compareAndSet(null, why);
    }

    public boolean hasBegun() {
        return reason.get() != null;
    }

    public Optional<String> reason() {
        return Optional.ofNullable(reason.get());
    }
}
