/** The adapter for Gemini CLI. */
package dev.agentbridge.agents.gemini;
