/** Making a task's worktree, and freezing what changed in it. */
package dev.agentbridge.isolation.worktree;
