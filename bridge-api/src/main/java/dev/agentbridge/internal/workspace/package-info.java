/** Where a task works, and the owner's commands there. */
package dev.agentbridge.internal.workspace;
