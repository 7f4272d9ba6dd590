package dev.agentbridge.internal.support;

/** Calls an embedder's code, whose failure must never fail a task. */
public final class Callbacks {
    private Callbacks() {}

    /** Runs the call, never under the store's lock, and only logs what it throws. */
    public static void guarded(Runnable call) {
        Postponed.run(() -> {
            try {
                call.run();
            } catch (Throwable e) {
                Log.failure("a listener threw", e);
            }
        });
    }
}
