/** Finding and following tasks, their events, and what they consumed. */
package dev.agentbridge.internal.history;
