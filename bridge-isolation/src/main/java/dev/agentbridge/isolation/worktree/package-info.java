/** Making a task's worktree, and freezing what changed in it. */
@NullMarked
package dev.agentbridge.isolation.worktree;

import org.jspecify.annotations.NullMarked;
