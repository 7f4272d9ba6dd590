package dev.agentbridge.internal.support;

import dev.agentbridge.model.BridgeException;
import java.util.function.Consumer;

/** Hands the embedder the failures that have no caller to be thrown to. Thread-safe. */
public record ProblemReporter(Consumer<BridgeException> handler) {
    /** Never throws. */
    public void report(BridgeException problem) {
        Log.failure("a problem was reported", problem);
        Callbacks.guarded(() -> handler.accept(problem));
    }

    /** Reports a failure of any kind, and never throws. The subject names the work that failed. */
    public void report(String subject, Throwable failure) {
        BridgeException problem = failure instanceof BridgeException known
                ? known
                : new BridgeException(BridgeException.Code.DAMAGED_RECORD, subject + " failed: " + failure, failure);
        report(problem);
    }
}
