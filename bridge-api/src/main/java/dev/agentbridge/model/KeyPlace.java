package dev.agentbridge.model;

/** Where an agent's key or login is while it works on a task. */
public enum KeyPlace {
    /** The key stays outside the sandbox, where a relay adds it to the calls to the model. */
    RELAY,
    /** The sandbox gets a copy of the login's short-lived token, and no refresh token. */
    LOGIN,
    /** Whatever key or token the agent has is with the agent, where its commands can read it. */
    AGENT
}
