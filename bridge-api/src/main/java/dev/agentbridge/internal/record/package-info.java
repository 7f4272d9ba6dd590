/** A task's record, its transitions, and its format on disk. */
@NullMarked
package dev.agentbridge.internal.record;

import org.jspecify.annotations.NullMarked;
