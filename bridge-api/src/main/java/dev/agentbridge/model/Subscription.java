package dev.agentbridge.model;

/** A listener's registration. It may be closed from any thread, and more than once. */
public interface Subscription extends AutoCloseable {

    /** Ends the calls to the listener. One that is under way may still finish. */
    @Override
    void close();
}
