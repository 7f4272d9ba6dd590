/** The adapter for Copilot CLI. */
@NullMarked
package dev.agentbridge.agents.copilot;

import org.jspecify.annotations.NullMarked;
