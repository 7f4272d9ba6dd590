/** What several adapters share. */
package dev.agentbridge.agents.internal;
