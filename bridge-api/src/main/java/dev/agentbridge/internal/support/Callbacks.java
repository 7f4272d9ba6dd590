package dev.agentbridge.internal.support;

/** Calls an embedder's code, whose failure must never fail a task. */
public final class Callbacks {
    private Callbacks() {}

    /** Runs the call, and only logs what it throws. */
    public static void guarded(Runnable call) {
        try {
            call.run();
        } catch (Throwable e) {
            System.getLogger("dev.agentbridge").log(System.Logger.Level.DEBUG, "a listener threw", e);
        }
    }
}
