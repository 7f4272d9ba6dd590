/** Starts untrusted processes, and sees to it that they and everything they started stop again. */
package dev.agentbridge.internal.process;
