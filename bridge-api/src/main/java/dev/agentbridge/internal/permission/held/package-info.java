/** The calls and connections that a running task holds, from the question to its answer. */
package dev.agentbridge.internal.permission.held;
