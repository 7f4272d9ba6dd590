/** The adapter for OpenCode 1.x and 2.x. */
@NullMarked
package dev.agentbridge.agents.opencode;

import org.jspecify.annotations.NullMarked;
