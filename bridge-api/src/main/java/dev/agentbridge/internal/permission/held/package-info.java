/** The calls and connections that a running task holds, from the question to its answer. */
@NullMarked
package dev.agentbridge.internal.permission.held;

import org.jspecify.annotations.NullMarked;
