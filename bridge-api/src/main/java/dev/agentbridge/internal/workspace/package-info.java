/** Where a task works, and the owner's commands there. */
@NullMarked
package dev.agentbridge.internal.workspace;

import org.jspecify.annotations.NullMarked;
