/** Finding and following tasks, their events, and what they consumed. */
@NullMarked
package dev.agentbridge.internal.history;

import org.jspecify.annotations.NullMarked;
