package dev.agentbridge.model;

/** Where an agent works. */
public enum Isolation {
    /** In a worktree of its own, whose changes reach the workspace only when applied. */
    WORKTREE,
    /** In the workspace itself. Changes are immediate, and are neither recorded nor checked against the scope. */
    NONE
}
