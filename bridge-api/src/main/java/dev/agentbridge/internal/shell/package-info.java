/** Reads a shell command without running it. */
@NullMarked
package dev.agentbridge.internal.shell;

import org.jspecify.annotations.NullMarked;
