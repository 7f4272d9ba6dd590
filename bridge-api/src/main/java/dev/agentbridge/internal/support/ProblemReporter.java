package dev.agentbridge.internal.support;

import dev.agentbridge.model.BridgeException;
import java.util.function.Consumer;

/** Hands the embedder the failures that have no caller to be thrown to. Thread-safe. */
public record ProblemReporter(Consumer<BridgeException> handler) {
    /** Never throws. */
    public void report(BridgeException problem) {
        Log.failure("a problem was reported", problem);
        Postponed.run(() -> {
            try {
                handler.accept(problem);
            } catch (Throwable e) {
                Log.failure("the problem handler threw", e);
            }
        });
    }

    /** Calls an embedder's code, never under the store's lock, and reports what it throws, since that must not fail a task. */
    public void guard(String subject, Runnable call) {
        Postponed.run(() -> {
            try {
                call.run();
            } catch (Throwable e) {
                report(new BridgeException(BridgeException.Code.CALLBACK_FAILED, subject + " threw " + e, e));
            }
        });
    }

    /** Reports a failure of any kind, and never throws. The subject names the work that failed. */
    public void report(String subject, Throwable failure) {
        BridgeException problem = failure instanceof BridgeException known
                ? known
                : new BridgeException(BridgeException.Code.DAMAGED_RECORD, subject + " failed: " + failure, failure);
        report(problem);
    }
}
