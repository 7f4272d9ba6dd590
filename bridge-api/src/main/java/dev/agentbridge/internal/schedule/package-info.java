/** Whose turn it is, waiting for tasks, and recovering what dead processes left. */
@NullMarked
package dev.agentbridge.internal.schedule;

import org.jspecify.annotations.NullMarked;
