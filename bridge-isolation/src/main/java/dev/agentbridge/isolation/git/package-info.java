/** Running git, the owner's checkout, and the private repository that keeps a task away from it. */
@NullMarked
package dev.agentbridge.isolation.git;

import org.jspecify.annotations.NullMarked;
