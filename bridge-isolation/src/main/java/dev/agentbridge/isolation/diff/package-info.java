/** Sets of changes: choosing, showing and merging them. */
@NullMarked
package dev.agentbridge.isolation.diff;

import org.jspecify.annotations.NullMarked;
