package dev.agentbridge.model;

import java.time.Instant;

/** A call that a running agent is being held on. Its text is the agent's: show it through {@link SafeText}. Immutable. */
public interface HeldRequest {

    /** Names this request and no other. An answer must quote it. */
    String id();

    /** What the agent wants to do; this becomes a refusal of the task unless it is allowed. The target may be a title that the agent wrote, so a handler that matches it must check the action too. */
    Refusal call();

    /** The whole command, or the edit's diff. */
    String detail();

    /** What saying yes means. */
    GrantOption option();

    /** When it is declined if nobody has answered. */
    Instant expiresAt();
}
