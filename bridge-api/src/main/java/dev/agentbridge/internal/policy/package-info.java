/** Who may decide, what may run, and what may be granted. */
@NullMarked
package dev.agentbridge.internal.policy;

import org.jspecify.annotations.NullMarked;
