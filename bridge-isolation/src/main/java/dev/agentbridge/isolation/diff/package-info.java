/** Sets of changes: choosing, showing and merging them. */
package dev.agentbridge.isolation.diff;
