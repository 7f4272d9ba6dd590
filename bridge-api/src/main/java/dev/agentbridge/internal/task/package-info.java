/** A task's record and its transitions, how it is stored and read, and notices of its changes. */
@NullMarked
package dev.agentbridge.internal.task;

import org.jspecify.annotations.NullMarked;
