package dev.agentbridge.model;

/** How much initiative the prompt asks for. It is only a word in the prompt and never a permission. */
public enum Autonomy {
    /** Propose changes and make none. */
    SUGGEST,
    /** Make the changes that the task needs. */
    AUTO,
    /** Also settle open questions alone, and check the result. */
    FULL
}
