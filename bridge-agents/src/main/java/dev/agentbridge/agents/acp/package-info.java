/** The adapter for any agent that speaks the Agent Client Protocol. */
@NullMarked
package dev.agentbridge.agents.acp;

import org.jspecify.annotations.NullMarked;
