/** What an agent is told. */
package dev.agentbridge.internal.prompt;
