/** Runs a plan's steps as keyed, labelled tasks. A plan has no state of its own. */
package dev.agentbridge.internal.plan;
