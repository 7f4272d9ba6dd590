/** A task's record, its transitions, and its format on disk. */
package dev.agentbridge.internal.record;
