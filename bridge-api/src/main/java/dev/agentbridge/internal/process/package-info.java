/** Starts untrusted processes, and sees to it that they and everything they started stop again. */
@NullMarked
package dev.agentbridge.internal.process;

import org.jspecify.annotations.NullMarked;
