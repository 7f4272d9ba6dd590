/** Reviewing, applying, discarding, pruning, exporting and importing what tasks changed. */
@NullMarked
package dev.agentbridge.internal.changes;

import org.jspecify.annotations.NullMarked;
