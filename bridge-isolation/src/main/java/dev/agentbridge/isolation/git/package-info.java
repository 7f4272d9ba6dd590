/** Running git, the owner's checkout, and the private repository that keeps a task away from it. */
package dev.agentbridge.isolation.git;
