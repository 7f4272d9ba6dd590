/** The adapter for OpenAI's Codex CLI. */
@NullMarked
package dev.agentbridge.agents.codex;

import org.jspecify.annotations.NullMarked;
