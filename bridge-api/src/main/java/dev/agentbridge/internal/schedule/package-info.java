/** Whose turn it is, waiting for tasks, and recovering what dead processes left. */
package dev.agentbridge.internal.schedule;
