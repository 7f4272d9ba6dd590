/** Files, locks and programs, with the traps of each kept in one place. */
package dev.agentbridge.internal.os;
