/** The adapter for Claude Code. */
@NullMarked
package dev.agentbridge.agents.claude;

import org.jspecify.annotations.NullMarked;
