/** The client of the Agent Client Protocol, which several adapters share, and the adapter for any such agent. Not exported. */
package dev.agentbridge.agents.acp;
