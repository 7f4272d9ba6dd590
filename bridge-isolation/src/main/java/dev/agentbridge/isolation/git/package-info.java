/** Running git, and the private repository that keeps a task away from the owner's. */
@NullMarked
package dev.agentbridge.isolation.git;

import org.jspecify.annotations.NullMarked;
