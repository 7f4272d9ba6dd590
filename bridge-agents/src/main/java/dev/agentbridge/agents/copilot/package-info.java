/** The adapter for Copilot CLI. */
package dev.agentbridge.agents.copilot;
