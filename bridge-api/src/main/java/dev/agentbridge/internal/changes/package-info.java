/** Reviewing, applying, discarding, pruning, exporting and importing what tasks changed. */
package dev.agentbridge.internal.changes;
