/** The adapter for Gemini CLI. */
@NullMarked
package dev.agentbridge.agents.gemini;

import org.jspecify.annotations.NullMarked;
