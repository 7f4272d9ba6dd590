/**
 * Isolation in git worktrees. The {@code git} program does everything that touches a repository, since JGit gets sparse,
 * sha256 and filtered ones wrong without an error. JGit works in memory only: hunks, merges and path patterns.
 */
@NullMarked
package dev.agentbridge.isolation;

import org.jspecify.annotations.NullMarked;
