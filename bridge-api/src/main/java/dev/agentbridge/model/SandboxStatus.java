package dev.agentbridge.model;

import java.util.Optional;

/** Whether tasks can run in the bridge's sandbox on this machine. Immutable. */
public interface SandboxStatus {
    /** Whether a task goes there when its request does not say, which it does unless the configuration turns that off. */
    boolean isEnabled();

    /** The name and version of what makes the sandbox, if it works. */
    Optional<String> description();

    /** Why it cannot start, and what to do about that. */
    Optional<String> problem();
}
